package iptables

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"sync"
	"sync/atomic"

	"formula/jinja/value"
	"formula/states"
	"formula/states/internal/shared/firewall"
)

// The statuses of iptables.
const (
	statusNoSuchRule   = 1
	statusBadArguments = 2 // also for a rule that jumps to a chain which is not there yet
)

const (
	largestBatch = 1000
	longestLine  = 1000 // older versions of iptables-restore cut a longer one
)

// rule is a rule and its place.
type rule struct {
	chain chain
	spec  spec
}

// checkLine is the input that makes iptables-restore fail unless the rule is there.
// It is "" for a rule that cannot be written on a line.
func (r rule) checkLine() string {
	line := specOf(append([]string{"-C", r.chain.name}, r.spec.words...)).text
	if len(line) > longestLine || strings.ContainsAny(r.chain.table+line, "\r\n") || strings.Contains(line, `""`) {
		return ""
	}
	return line
}

// singles returns the rules that iptables makes of this one: one for each source and each destination that it lists.
func (r rule) singles() (rules []rule) {
	addressOptions := []string{"-s", "--src", "--source", "-d", "--dst", "--destination"}
	words := r.spec.words
	for i := 1; i < len(words); i++ {
		takesAddresses := slices.Contains(addressOptions, words[i-1])
		isNegated := i > 1 && words[i-2] == "!" // iptables refuses that with a list
		if !takesAddresses || isNegated || !strings.Contains(words[i], ",") {
			continue
		}
		for address := range strings.SplitSeq(words[i], ",") {
			one := slices.Clone(words)
			one[i] = address
			rules = append(rules, rule{r.chain, specOf(one)}.singles()...)
		}
		return rules
	}
	return []rule{r}
}

// sift parts the single rules into those that the chain has and those that it lacks. iptables' own check of a list only
// says whether all are there.
func (r rule) sift(env *states.Env) (present, missing []rule, err error) {
	for _, single := range r.singles() {
		found, err := single.ask(env)
		if err != nil {
			return nil, nil, err
		}
		if found {
			present = append(present, single)
		} else {
			missing = append(missing, single)
		}
	}
	return present, missing, nil
}

type ruleKey struct {
	chain chain
	words string
}

func (r rule) key() ruleKey { return ruleKey{r.chain, strings.Join(r.spec.words, "\x00")} }

type presentFact struct{}

// batchSize is how many rules to ask about at once: 0 at first, for as many as may be.
// A batch only says whether all its rules are there. So after a miss the size drops to 1, and grows with each hit.
type batchSize struct{ atomic.Int64 }

// exists says whether the rule is there. It also asks about the run's next rules, so that a firewall which is
// already right costs one command.
func (r rule) exists(env *states.Env) (bool, error) {
	present, _ := states.Fact(env.Run, presentFact{}, func() (*sync.Map, error) { return new(sync.Map), nil })
	if _, known := present.Load(r.key()); known {
		return true, nil
	}
	kept := states.Kept[batchSize](env.Run)
	size := cmp.Or(kept.Load(), largestBatch)
	batch := r.withUpcoming(env, int(size))
	if len(batch) == 1 || !allExist(env, batch) {
		batch, size = batch[:1], 1
		found, err := r.ask(env)
		if !found {
			kept.Store(1)
			return false, err
		}
	}
	for _, found := range batch {
		present.Store(found.key(), true)
	}
	kept.Store(min(4*size, largestBatch))
	return true, nil
}

// ask is exists for this rule alone.
func (r rule) ask(env *states.Env) (bool, error) {
	program := r.chain.family.program("")
	exit, err := program.Ask(env, r.chain.arguments("-C", r.spec.words...)...)
	if err != nil || exit.Code == statusNoSuchRule {
		return false, err
	}
	if exit.Code == statusBadArguments && !isMisspelt(exit.Stderr) {
		return false, nil
	}
	return exit.Code == 0, exit.Err(program.Name)
}

// isMisspelt tells a rule that can never be right from one that needs what an earlier state has yet to make.
func isMisspelt(complaint string) bool {
	return strings.Contains(complaint, "unknown option") || strings.Contains(complaint, "Bad argument")
}

// withUpcoming returns the rule, and the next ones of its family that the run will add.
func (r rule) withUpcoming(env *states.Env, size int) []rule {
	batch := []rule{r}
	if size == 1 || r.checkLine() == "" {
		return batch
	}
	chunks := firewall.Upcoming(env, "append", "insert")
	if env.Chunk.Has("rules") {
		chunks = append([]*value.Dict{env.Chunk}, chunks...)
	}
	for _, chunk := range chunks {
		all, _ := rulesOf(chunk) // a fault is reported when its state runs
		for _, arguments := range all {
			next, err := ruleOf(arguments)
			if err == nil && next.chain.family == r.chain.family && next.checkLine() != "" {
				batch = append(batch, next)
			}
		}
		if len(batch) >= size {
			return batch[:size]
		}
	}
	return batch
}

// allExist changes nothing, since its input holds only checks. With --test, iptables-nft would not make them.
func allExist(env *states.Env, rules []rule) bool {
	lines := value.NewDict()
	for _, r := range rules {
		lines.Set(r.chain.table, lines.Text(r.chain.table)+r.checkLine()+"\n")
	}
	var input strings.Builder
	for table, checks := range lines.All() {
		fmt.Fprintf(&input, "*%s\n%sCOMMIT\n", table, checks)
	}
	_, err := rules[0].chain.family.program("-restore").Fed(input.String()).Output(env, "--wait", "--noflush")
	return err == nil
}
