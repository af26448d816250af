package nftables

import (
	"cmp"
	"fmt"
	"strings"

	"formula/jinja/json"
	"formula/jinja/value"
	"formula/states"
	"formula/states/host"
	"formula/states/internal/shared/textfile"
)

type familyCall struct {
	Family string `default:"ipv4"`
}

type savedCall struct{ ConfFile string }

type saveCall struct {
	Filename string
	familyCall
}

type policyCall struct {
	placeCall
	Policy string
	familyCall
}

type buildCall struct {
	Table, Chain, Command, Position string
	Full                            any
	familyCall
	Options *value.Dict `arg:",extra"`
}

func init() {
	for _, function := range []*states.Function{
		states.RegisterFunction("nftables.version", "Returns the version of nft.", version),
		states.RegisterFunction("nftables.build_rule", "Writes a rule from a state's arguments.", callBuildRule),
		states.RegisterFunction("nftables.list_tables", "Lists the tables of a family.", callListTables),
		states.RegisterFunction("nftables.get_rules", "Returns the text of each table of a family.", getRules),
		states.RegisterFunction("nftables.get_rules_json", "Returns the rules of a family as data.", getRulesJSON),
		states.RegisterFunction("nftables.get_saved_rules", "Returns the lines of the saved rules.", getSavedRules),
		states.RegisterFunction("nftables.get_policy", "Returns a base chain's policy.", getPolicy),
		states.RegisterAction("nftables.set_policy", "Sets a base chain's policy.", callSetPolicy),
		states.RegisterAction("nftables.save", "Saves the running rules to a file.", callSave),
	} {
		function.Needs("nft")
	}
}

func version(env *states.Env, _ *states.NoArgs) (any, error) {
	out, err := nft.Output(env, "--version")
	_, rest, _ := strings.Cut(out, " ")
	number, _, _ := strings.Cut(rest, " ")
	return number, err
}

func callBuildRule(_ *states.Env, a *buildCall) (any, error) {
	family, err := familyNamed(a.Family)
	if err != nil {
		return nil, err
	}
	text, err := buildRule(family, a.Options)
	if err != nil {
		return nil, err
	}
	if a.Full == "True" || a.Full == "true" { // Salt takes the text, and not the boolean
		for _, argument := range [][2]string{{"Table", a.Table}, {"Chain", a.Chain}, {"Command", a.Command}} {
			if argument[1] == "" {
				return value.NewDict("comment", argument[0]+" "+isMissing, "rule", text, "result", false), nil
			}
		}
		command := strings.ToLower(a.Command)
		if command == "insert" && a.Position != "" {
			text = "position " + a.Position + " " + text
		}
		text = fmt.Sprintf("nft %s rule %s %s", command, place{family, a.Table, a.Chain}, text)
	}
	return value.NewDict("comment", "Successfully built rule", "rule", text, "result", true), nil
}

func listJSON(env *states.Env, what, familyName string) ([]any, error) {
	family, err := familyNamed(familyName)
	if err != nil {
		return nil, err
	}
	out, err := nft.Output(env, "--json", "--numeric", "list", what, family)
	if err != nil {
		return nil, err
	}
	data, err := json.Load(out)
	listing, _ := data.(*value.Dict)
	items, _ := value.AsItems(listing.Get("nftables"))
	return items, err
}

func callListTables(env *states.Env, a *familyCall) (any, error) {
	items, err := listJSON(env, "tables", a.Family)
	tables := value.NewList()
	for _, item := range items {
		if entry, isDict := item.(*value.Dict); isDict && entry.Has("table") {
			tables.Append(entry.Get("table"))
		}
	}
	return tables, err
}

func getRulesJSON(env *states.Env, a *familyCall) (any, error) {
	items, err := listJSON(env, "ruleset", a.Family)
	return value.NewList(items...), err
}

func getRules(env *states.Env, a *familyCall) (any, error) {
	family, err := familyNamed(a.Family)
	if err != nil {
		return nil, err
	}
	tables, err := listTables(env)
	return value.ListOf(tables[family]), err
}

func getSavedRules(env *states.Env, a *savedCall) (any, error) {
	content, err := env.Host.ReadFile(savedFile(env, cmp.Or(a.ConfFile, defaultPath)).Path)
	lines := value.NewList()
	for line := range strings.Lines(textfile.Decode(string(content)).Text) {
		if trimmed := strings.TrimSpace(line); trimmed != "" && trimmed[0] != '#' {
			lines.Append(line)
		}
	}
	return lines, err
}

func callSave(env *states.Env, w host.Writer, a *saveCall) (any, error) {
	return savedFile(env, cmp.Or(a.Filename, defaultPath)).Write(w)
}

func getPolicy(env *states.Env, a *chainCall) (any, error) {
	if a.Chain == "" {
		return "Error: Chain " + isMissing, nil
	}
	at, err := placeNamed(a.Family, a.Table, a.Chain)
	if err != nil {
		return nil, err
	}
	chain, err := at.find(env)
	if chain == nil || chain.policy == "" {
		return nil, err
	}
	return chain.policy, nil
}

func callSetPolicy(env *states.Env, w host.Writer, a *policyCall) (any, error) {
	if a.Chain == "" {
		return "Error: Chain " + isMissing, nil
	}
	if a.Policy == "" {
		return "Error: Policy " + isMissing, nil
	}
	at, err := placeNamed(a.Family, a.Table, a.Chain)
	if err != nil {
		return nil, err
	}
	return true, at.setPolicy(env, w, strings.ToLower(a.Policy))
}
