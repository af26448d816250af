package fleet

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"sync"

	"formula/formula/internal/remote/roster"
	"formula/jinja/value"
)

// Asker answers the questions about other hosts that a master would, by asking those hosts.
// No answer holds a host's pillar, unless that host's mine_functions hand it out.
type Asker struct {
	fleet *Fleet
	// from is the host that asks, or nil for the controller.
	from *roster.Host
	// forMine is set while a pillar is compiled in order to answer mine.get. It sees the mine empty,
	// as under a master before the first update.
	forMine bool
}

// Asker answers for a host, or with nil for the controller itself.
func (f *Fleet) Asker(from *roster.Host) Asker { return Asker{fleet: f, from: from} }

func (s *Session) asker() Asker {
	return Asker{fleet: s.fleet, from: s.Host, forMine: s.visit.purpose == forMine}
}

// Forget drops what the hosts have said about themselves, after something may have changed them.
func (f *Fleet) Forget() { f.answers.Clear() }

// remembered asks a question once, however many hosts want its answer.
func remembered[T any](f *Fleet, question [3]string, ask func() (T, error)) (T, error) {
	once, _ := f.answers.LoadOrStore(question, sync.OnceValues(ask))
	return once.(func() (T, error))()
}

// hosts finds those of a target. One that cannot be asked is among them, and fails whoever needs its answer.
func (a Asker) hosts(text, kind string) (*Selection, error) {
	kind = cmp.Or(kind, "glob")
	target, err := a.fleet.Roster.Target(text, kind, a.fleet.Opts)
	if err != nil || a.forMine && target.ReadsPillar() {
		return &Selection{}, err
	}
	target.ExactPillar = true
	return remembered(a.fleet, [3]string{"target", kind, text}, func() (*Selection, error) {
		return a.fleet.pick(a.fleet.ctx, target, forMine)
	})
}

// errNothing is the answer of a host that offers no such mine function, and so is left out.
var errNothing = errors.New("the host has no such mine function")

// gather asks each host of a target. It fails if one cannot answer: left out, that host would drop out of every
// file that lists the others.
func (a Asker) gather(what, target, kind string, ask func(*roster.Host) (any, error)) (*value.Dict, error) {
	selection, err := a.hosts(target, kind)
	if err != nil {
		return nil, err
	}
	outcomes := All(a.fleet.MaxProcs, selection.Hosts, func(host *roster.Host) Outcome {
		if err := selection.Unasked[host]; err != nil {
			return Outcome{Host: host, Err: err}
		}
		answer, err := ask(host)
		return Outcome{Host: host, Return: answer, Err: err}
	})
	byHost := value.NewDict()
	for _, outcome := range outcomes {
		if errors.Is(outcome.Err, errNothing) {
			continue
		}
		if outcome.Err != nil {
			return nil, a.unanswered(what, outcome)
		}
		byHost.Set(outcome.Host.ID, value.DeepCopy(outcome.Return))
	}
	return byHost, nil
}

// unanswered logs the reason once on the controller. The host that asked is not told it, since it is another's.
func (a Asker) unanswered(what string, outcome Outcome) error {
	id := outcome.Host.ID
	if _, logged := a.fleet.answers.LoadOrStore([3]string{"logged", id, what}, true); !logged {
		a.fleet.Log.Error(fmt.Sprintf("%s: cannot answer %s: %v", id, what, outcome.Err))
	}
	return fmt.Errorf("%s would be incomplete, since the host %s did not answer; "+
		"bring it back, or take it out of the roster", what, id)
}

// Mine runs a mine function on each host that the target matches.
func (a Asker) Mine(target, function, kind string) (*value.Dict, error) {
	if a.forMine {
		return value.NewDict(), nil
	}
	return a.gather("mine.get of "+function, target, kind, func(host *roster.Host) (any, error) {
		entry, err := remembered(a.fleet, [3]string{"mine", host.ID, function}, func() (mineEntry, error) {
			return a.fleet.mined(host, function)
		})
		if err != nil || entry.readers == "" || a.from == nil {
			return entry.answer, err
		}
		readers, err := a.hosts(entry.readers, entry.readersKind)
		if err == nil && (!slices.Contains(readers.Hosts, a.from) || readers.Unasked[a.from] != nil) {
			err = errNothing
		}
		return entry.answer, err
	})
}

// mineEntry is what a host answered, and the target of those who may read it: allow_tgt.
type mineEntry struct {
	answer               any
	readers, readersKind string
}

// openFunctions may be asked of any host. Others must be in its mine_functions, or one could read another's pillar.
var openFunctions = []string{
	"grains.items", "test.ping", "network.ip_addrs", "network.ipaddrs", "network.ip_addrs6", "network.ipaddrs6",
	"network.interfaces", "network.get_hostname", "network.subnets",
}

func (f *Fleet) mined(host *roster.Host, name string) (mineEntry, error) {
	s, err := f.Start(f.ctx, host, Visit{purpose: forMine})
	if err != nil {
		return mineEntry{}, err
	}
	defer s.End()
	job, declared := s.declaredJob(name)
	if !declared && !slices.Contains(openFunctions, name) {
		return s.sent(name)
	}
	keywords := job.Args.Keywords
	entry := mineEntry{readers: keywords.Text("allow_tgt"), readersKind: keywords.Text("allow_tgt_type")}
	job.Function = cmp.Or(keywords.Text("mine_function"), name)
	for _, own := range []string{"mine_function", "allow_tgt", "allow_tgt_type"} {
		keywords.Delete(own)
	}
	outcome := s.Call(job)
	entry.answer = outcome.Return
	return entry, maskError(outcome.Err, s.masker())
}

// sent gives what the host has put in its own mine with mine.send.
func (s *Session) sent(name string) (mineEntry, error) {
	outcome := s.Call(Job{Function: "data.get", Args: value.Positional("mine_cache")})
	stored, _ := outcome.Return.(*value.Dict)
	answer, found := stored.LookupText(name)
	switch {
	case found || outcome.Err != nil:
		return mineEntry{answer: answer}, outcome.Err
	case s.pillar.Load().Has("_errors"): // it may be declared in the part that is missing
		return mineEntry{}, errBadPillar
	}
	return mineEntry{}, errNothing
}

// declaredJob looks a name up in the mine_functions of the roster, the pillar and the settings, in that order.
// A declaration is keywords, or a list of arguments and keywords.
func (s *Session) declaredJob(name string) (job Job, declared bool) {
	job = Job{Function: name, Args: value.Args{Keywords: value.NewDict()}}
	for _, functions := range []*value.Dict{
		s.Host.MineFunctions, s.pillar.Load().Child("mine_functions"),
		s.fleet.HostSettings(s.Host).Child("mine_functions"), s.fleet.Opts.Child("mine_functions"),
	} {
		arguments, found := functions.LookupText(name)
		if !found {
			continue
		}
		for _, item := range value.OneOrMany(arguments) {
			if keywords, ok := item.(*value.Dict); ok {
				job.Args.Keywords.Update(keywords)
			} else {
				job.Args.Positional = append(job.Args.Positional, item)
			}
		}
		return job, true
	}
	return job, false
}
