package nftables

import (
	"regexp"
	"sync"

	"formula/states"
	"formula/states/internal/shared/utility"
)

// listedAlike returns the rules of the chain that nft lists as it would list this one. A listing leaves out what goes
// without saying, such as "level warn", so the listed rule may compile to other code than the one that was added.
func (c *compiler) listedAlike(env *states.Env, ruleset *ruleset, r rule) (copies []listedRule) {
	listed := ruleset.blocks[r.place].rules
	if len(listed) == 0 {
		return nil
	}
	wanted := c.known[r]
	if wanted.listing == "" {
		wanted.listing = rule{r.place, byInterfaceName(r.text)}.listing(env, ruleset)
		c.known[r] = wanted
	}
	for _, other := range listed {
		if byInterfaceName(other.text) == wanted.listing {
			copies = append(copies, other)
		}
	}
	return copies
}

// listing adds the rule in a network namespace that ends with the command, and returns how nft lists it there.
// It is "" if that cannot be done, as in a container that may make no namespace.
func (r rule) listing(env *states.Env, ruleset *ruleset) string {
	const addAndList = `"$0" --file - && "$0" --handle --stateless list ruleset`
	unshare := utility.Named("unshare").Fed(trialInput(ruleset, []rule{r}))
	printed, err := unshare.Output(env, "--net", "sh", "-c", addAndList, env.Host.Which(nft.Name))
	chain := parseRuleset(printed).blocks[r.place.trial()]
	if err != nil || chain == nil || len(chain.rules) != 3 { // it stands between two markers
		return ""
	}
	return chain.rules[1].text
}

var interfaceMatch = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`(^|[^.] )([io]if) `) })

// byInterfaceName turns iif into iifname, since the namespace has none of the host's interfaces.
func byInterfaceName(text string) string {
	return interfaceMatch().ReplaceAllString(text, "$1${2}name ")
}
