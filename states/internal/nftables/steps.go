package nftables

import (
	"fmt"
	"strings"

	"formula/jinja/value"
	"formula/states"
	"formula/states/host"
)

// The functions of this file each ask about one table, chain or rule, or change it.
// As Salt's do, they return a dict of a comment and a result, whether or not they succeed.

type tableCall struct {
	Table string
	familyCall
}

type placeCall struct {
	Table string `default:"filter"`
	Chain string
}

type chainCall struct {
	placeCall
	familyCall
}

type newChainCall struct {
	placeCall
	baseChain
	familyCall
}

type ruleCall struct {
	placeCall
	Rule string
	familyCall
}

type positionCall struct {
	placeCall
	Position int
	Rule     string
	familyCall
}

func init() {
	for _, function := range []*states.Function{
		states.RegisterFunction("nftables.check_table", "Says whether a table exists.", checkTable),
		states.RegisterFunction("nftables.check_chain", "Says whether a chain exists.", checkChain),
		states.RegisterFunction("nftables.check", "Says whether a chain has a rule.", checkRule),
		states.RegisterFunction("nftables.get_rule_handle", "Returns the handle of a rule.", getHandle),
		states.RegisterAction("nftables.new_table", "Makes a table.", newTable),
		states.RegisterAction("nftables.delete_table", "Removes a table.", deleteTable),
		states.RegisterAction("nftables.new_chain", "Makes a chain.", newChain),
		states.RegisterAction("nftables.delete_chain", "Removes a chain.", deleteChain),
		states.RegisterAction("nftables.flush", "Removes all rules of a chain or a table.", callFlush),
		states.RegisterAction("nftables.append", "Adds a rule at the end of a chain, unless it is there.", callAppend),
		states.RegisterAction("nftables.insert", "Adds a rule before another, unless it is there.", callInsert),
		states.RegisterAction("nftables.delete", "Removes a rule, or the one with a handle.", callDelete),
	} {
		function.Needs("nft")
	}
}

// answer makes the dict. An error takes the place of the comment.
func answer(result bool, comment string, err error) (any, error) {
	if err != nil {
		result, comment = false, err.Error()
	}
	return value.NewDict("comment", comment, "result", result), nil
}

// subject is what a call is about.
type subject struct {
	place
	block *block // nil if it does not exist
	title string // such as "Chain input in table filter in family ipv4"
	where string // the title without a capital
}

func findSubject(env *states.Env, family, table, chain string) (*subject, error) {
	at, err := placeNamed(family, table, chain)
	if err != nil {
		return nil, err
	}
	s := &subject{place: at, where: fmt.Sprintf("table %s in family %s", table, family)}
	if chain != "" {
		s.where = "chain " + chain + " in " + s.where
	}
	s.title = strings.ToUpper(s.where[:1]) + s.where[1:]
	s.block, err = at.find(env)
	return s, err
}

// existingSubject is findSubject for what must exist, as must its table.
func existingSubject(env *states.Env, family, table, chain string) (*subject, error) {
	if chain != "" {
		if _, err := existingSubject(env, family, table, ""); err != nil {
			return nil, err
		}
	}
	s, err := findSubject(env, family, table, chain)
	if err != nil || s.block != nil {
		return s, err
	}
	return nil, fmt.Errorf("%s does not exist", s.title)
}

func (a placeCall) existingChain(env *states.Env, f familyCall) (*subject, error) {
	if a.Chain == "" {
		return nil, fmt.Errorf("Chain %s", isMissing)
	}
	return existingSubject(env, f.Family, a.Table, a.Chain)
}

func answerExists(s *subject, err error) (any, error) {
	switch {
	case err != nil:
		return answer(false, "", err)
	case s.block == nil:
		return answer(false, s.title+" does not exist", nil)
	}
	return answer(true, s.title+" exists", nil)
}

func checkTable(env *states.Env, a *tableCall) (any, error) {
	return answerExists(findSubject(env, a.Family, a.Table, ""))
}

func checkChain(env *states.Env, a *chainCall) (any, error) {
	if a.Chain == "" {
		return answer(false, "Chain "+isMissing, nil)
	}
	return answerExists(findSubject(env, a.Family, a.Table, a.Chain))
}

func newTable(env *states.Env, w host.Writer, a *tableCall) (any, error) {
	s, err := findSubject(env, a.Family, a.Table, "")
	if err != nil || s.block != nil {
		return answerExists(s, err)
	}
	return answer(true, s.title+" created", s.create(env, w, ""))
}

func deleteTable(env *states.Env, w host.Writer, a *tableCall) (any, error) {
	s, err := existingSubject(env, a.Family, a.Table, "")
	if err != nil {
		return answer(false, "", err)
	}
	return answer(true, s.title+" deleted", s.remove(env, w))
}

func newChain(env *states.Env, w host.Writer, a *newChainCall) (any, error) {
	definition, err := a.definition()
	if err != nil || a.Chain == "" {
		return answer(false, "Chain "+isMissing, err)
	}
	s, err := findSubject(env, a.Family, a.Table, a.Chain)
	if err != nil {
		return answer(false, "", err)
	}
	if s.block != nil {
		return answer(false, s.title+" already exists", nil)
	}
	return answer(true, s.title+" created", s.create(env, w, definition))
}

func deleteChain(env *states.Env, w host.Writer, a *chainCall) (any, error) {
	s, err := a.existingChain(env, a.familyCall)
	if err != nil {
		return answer(false, "", err)
	}
	return answer(true, s.title+" deleted", s.remove(env, w))
}

func callFlush(env *states.Env, w host.Writer, a *chainCall) (any, error) {
	s, err := existingSubject(env, a.Family, a.Table, a.Chain)
	if err != nil {
		return answer(false, "", err)
	}
	return answer(true, "Flushed rules from "+s.where+".", s.flush(env, w))
}

// findRule returns a rule, its chain, and its copies in that chain.
func (a placeCall) findRule(env *states.Env, f familyCall, text string) (rule, *subject, []listedRule, error) {
	s, err := a.existingChain(env, f)
	if err != nil || text == "" {
		return rule{}, nil, nil, errorOr(err, "Rule %s", isMissing)
	}
	if strings.ContainsAny(text, `\'`) { // written for Salt, which reads it as a shell would
		words, err := host.Split(text)
		if err != nil {
			return rule{}, nil, nil, err
		}
		text = strings.Join(words, " ")
	}
	if err := checkOneCommand(text); err != nil {
		return rule{}, nil, nil, err
	}
	r := rule{s.place, text}
	copies, err := r.copies(env)
	return r, s, copies, err
}

func checkRule(env *states.Env, a *ruleCall) (any, error) {
	_, s, copies, err := a.findRule(env, a.familyCall, a.Rule)
	switch {
	case err != nil:
		return answer(false, "", err)
	case len(copies) == 0:
		return answer(false, "Rule "+a.Rule+" in "+s.where+" does not exist", nil)
	}
	return answer(true, "Rule "+a.Rule+" in "+s.where+" exists", nil)
}

func getHandle(env *states.Env, a *ruleCall) (any, error) {
	_, _, copies, _ := a.findRule(env, a.familyCall, a.Rule)
	if len(copies) == 0 {
		return checkRule(env, a) // which says why
	}
	return value.NewDict("result", true, "handle", copies[0].handle), nil
}

func (a placeCall) addRule(env *states.Env, f familyCall, text string, add func(rule) error) (any, error) {
	r, s, copies, err := a.findRule(env, f, text)
	switch {
	case err != nil:
		return answer(false, "", err)
	case len(copies) > 0:
		return answer(false, "Rule "+text+" "+s.where+" already exists", nil)
	}
	return answer(true, `Added rule "`+text+`" `+s.where+".", add(r))
}

func callAppend(env *states.Env, w host.Writer, a *ruleCall) (any, error) {
	return a.addRule(env, a.familyCall, a.Rule, func(r rule) error { return r.append(env, w) })
}

func callInsert(env *states.Env, w host.Writer, a *positionCall) (any, error) {
	return a.addRule(env, a.familyCall, a.Rule, func(r rule) error { return r.insert(env, w, a.Position) })
}

func callDelete(env *states.Env, w host.Writer, a *positionCall) (any, error) {
	if a.Position != 0 && a.Rule != "" {
		return answer(false, "Only specify a position or a rule, not both", nil)
	}
	s, err := a.existingChain(env, a.familyCall)
	unwanted := []listedRule{{handle: fmt.Sprint(a.Position)}}
	if a.Position == 0 {
		_, s, unwanted, err = a.findRule(env, a.familyCall, a.Rule)
	}
	switch {
	case err != nil:
		return answer(false, "", err)
	case len(unwanted) == 0:
		return answer(false, "Rule "+a.Rule+" "+s.where+" does not exist", nil)
	}
	return answer(true, `Deleted rule "`+a.Rule+`" in `+s.where+".", s.deleteRules(env, w, unwanted))
}
