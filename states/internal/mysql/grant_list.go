package mysql

import (
	"cmp"
	"slices"
	"strings"
	"sync"

	"formula/states"
)

// accountsAtOnce is how many accounts' grants one question asks for. Each change makes the run ask again,
// so without a limit, many changes would cost their square.
const accountsAtOnce = 100

type grantsKey struct{ session }

// grantLines returns what SHOW GRANTS says of an account, or nil if there is no such account.
// It also asks for the accounts of the states that come next.
func (s session) grantLines(env *states.Env, who account) ([]string, error) {
	accounts, err := s.accounts(env)
	if err != nil || accounts.row(who) == nil {
		return nil, err
	}
	known, _ := states.Fact(env.Run, grantsKey{s}, func() (*sync.Map, error) { return new(sync.Map), nil })
	if lines, ok := known.Load(who.stored()); ok {
		return lines.([]string), nil
	}
	batch := withPeers(env, accounts, who)
	tables, err := s.showGrants(env, batch)
	if err != nil && len(batch) > 1 {
		tables, err = s.showGrants(env, batch[:1]) // what is wrong with another account is no fault of this state
	}
	if err != nil {
		return nil, err
	}
	for i, found := range tables {
		known.Store(batch[i], found.firstColumn())
	}
	return tables[0].firstColumn(), nil
}

// withPeers lists an account, and after it those that later states of the same module name.
func withPeers(env *states.Env, accounts accountList, who account) []account {
	batch := []account{who.stored()}
	if env.Peers == nil {
		return batch
	}
	for _, peer := range env.Peers() {
		other := account{peer.Low.Text("user"), cmp.Or(peer.Low.Text("host"), "localhost")}.stored()
		if len(batch) < accountsAtOnce && accounts.row(other) != nil && !slices.Contains(batch, other) {
			batch = append(batch, other)
		}
	}
	return batch
}

func (s session) showGrants(env *states.Env, accounts []account) ([]table, error) {
	var statements []string
	for _, who := range accounts {
		statements = append(statements, "SHOW GRANTS FOR "+who.quoted())
	}
	return s.ask(env, strings.Join(statements, "; "))
}

// holding is what an account may do to one object.
type holding struct {
	on         object // as the server spells it
	privileges []privilege
}

// holdings returns what was granted on an object. There are two if a grant on the database shop\_1 stands beside
// one that was made by hand on the pattern shop_1, which takes that database in.
func (s session) holdings(env *states.Env, who account, on object) ([]holding, error) {
	lines, err := s.grantLines(env, who)
	if err != nil {
		return nil, err
	}
	wider := on
	if on.table == "" {
		wider.database = strings.ReplaceAll(on.database, `\_`, "_")
	}
	var all []holding
	for _, line := range lines {
		granted, ok := parseGrant(line)
		if !ok {
			continue
		}
		isMeant, err := s.isOneOf(env, granted.on, on, wider)
		if err != nil {
			return nil, err
		}
		at := slices.IndexFunc(all, func(h holding) bool { return h.on == granted.on })
		if isMeant && at >= 0 {
			all[at].privileges = append(all[at].privileges, granted.privileges...)
		} else if isMeant {
			all = append(all, holding{granted.on, granted.privileges})
		}
	}
	return all, nil
}

// isOneOf compares objects as the server does. Whether case counts is asked only if that would decide.
func (s session) isOneOf(env *states.Env, o object, others ...object) (bool, error) {
	if slices.Contains(others, o) {
		return true, nil
	}
	for _, other := range others {
		if !strings.EqualFold(o.quoted(), other.quoted()) {
			continue
		}
		if o.routine != "" && o.database == other.database {
			return true, nil
		}
		databases, err := s.databases(env)
		return databases.ignoresCase, err
	}
	return false, nil
}

type privilegesKey struct{ session }

// everyPrivilege is what ALL on *.* stands for. MySQL 8 lists them one by one where MariaDB says ALL PRIVILEGES.
func (s session) everyPrivilege(env *states.Env) ([]privilege, error) {
	return states.Fact(env.Run, privilegesKey{s}, func() (all []privilege, err error) {
		found, err := s.askOne(env, "SHOW PRIVILEGES")
		for _, name := range found.firstColumn() {
			name = strings.ToUpper(name)
			if name != grantOption && name != "PROXY" {
				all = append(all, privilege{name: name})
			}
		}
		return all, err
	})
}

// covers says whether held privileges include one.
func covers(held []privilege, wanted privilege) bool {
	wanted = wanted.canonical()
	return wanted.name == usage || slices.ContainsFunc(held, func(p privilege) bool {
		p = p.canonical()
		return p == wanted || p == privilege{name: wanted.name} || p.name == allPrivileges && wanted.name != grantOption
	})
}
