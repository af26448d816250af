package fleet

import (
	"context"
	"fmt"
	"slices"
	"sync"

	"formula/formula/internal/remote/roster"
	"formula/jinja/value"
)

// mine holds what each host answered, so that it is asked once however many others want to know.
type mine struct {
	answers sync.Map // [id, function] -> func() Outcome
}

// openFunctions may be asked of any host. Others must be in its mine_functions, or one host could read another's pillar.
var openFunctions = []string{
	"grains.items", "test.ping", "network.ip_addrs", "network.ipaddrs", "network.ip_addrs6", "network.ipaddrs6",
	"network.interfaces", "network.get_hostname", "network.subnets",
}

func (s *session) serveMine(_ context.Context, params *value.Dict) (any, error) {
	return s.askMine(params.Text("target"), params.Text("function"), params.Text("target_type"))
}

// askMine runs a function on each roster host that the target matches.
func (s *session) askMine(target, function, targetType string) (*value.Dict, error) {
	byHost := value.NewDict()
	if !s.servesMine {
		return byHost, nil
	}
	hosts, err := s.Roster.Select(target, targetType, s.Opts.Child("ssh_list_nodegroups"))
	if err != nil {
		return nil, err
	}
	outcomes := map[*roster.Host]Outcome{}
	for outcome := range each(s.MaxProcs, hosts, func(host *roster.Host) Outcome { return s.mined(host, function) }) {
		outcomes[outcome.Host] = outcome
	}
	for _, host := range hosts {
		if outcome := outcomes[host]; outcome.Err == nil {
			byHost.Set(host.ID, value.DeepCopy(outcome.Return))
		}
	}
	return byHost, nil
}

func (s *session) mined(host *roster.Host, function string) Outcome {
	ask, _ := s.mine.answers.LoadOrStore([2]string{host.ID, function}, sync.OnceValue(func() Outcome {
		other := &session{Fleet: s.Fleet, ctx: s.ctx, host: host}
		outcome := other.masked(other.run(func() (Job, error) { return other.mineJob(function) }, ""))
		if outcome.Err != nil { // one host that is down spares the others
			s.Log.Warn(fmt.Sprintf("mine.get leaves out %s: %v", host.ID, outcome.Err))
		}
		return outcome
	}))
	return ask.(func() Outcome)()
}

// mineJob looks a name up in the mine_functions of the roster, the pillar and the configuration, in that order.
func (s *session) mineJob(name string) (Job, error) {
	for _, declared := range []*value.Dict{s.host.MineFunctions, s.pillar.Load().Child("mine_functions"), s.Opts.Child("mine_functions")} {
		if arguments, ok := declared.LookupText(name); ok {
			return declaredJob(name, arguments), nil
		}
	}
	if !slices.Contains(openFunctions, name) {
		return Job{}, fmt.Errorf("'%s' is not in its mine_functions", name)
	}
	return Job{Function: name}, nil
}

// declaredJob reads keywords, or a list of arguments and keywords. The keyword mine_function makes name an alias.
func declaredJob(name string, arguments any) Job {
	job := Job{Function: name, Args: value.Args{Keywords: value.NewDict()}}
	for _, item := range value.OneOrMany(arguments) {
		if keywords, ok := item.(*value.Dict); ok {
			job.Args.Keywords.Update(keywords)
		} else {
			job.Args.Positional = append(job.Args.Positional, item)
		}
	}
	if function, aliased := job.Args.Keywords.Delete("mine_function"); aliased {
		job.Function = value.Str(function)
	}
	return job
}
