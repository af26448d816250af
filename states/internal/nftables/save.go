package nftables

import (
	"regexp"
	"strings"
	"sync"

	"formula/jinja/value"
	"formula/states"
	"formula/states/internal/shared/firewall"
)

// defaultPath is a file on Debian. Red Hat has a folder there.
const defaultPath = "/etc/nftables"

// saving reads a state's save argument, which is true or a path, and extends its plan.
func saving(env *states.Env, plan states.Plan, save any, comment string) (states.Plan, error) {
	if !value.Truth(save) {
		return plan, nil
	}
	path, _ := value.AsText(save)
	if !strings.HasPrefix(path, "/") {
		path = defaultPath
	}
	return savedFile(env, path).SaveAfter(env, plan, comment)
}

func savedFile(env *states.Env, path string) *firewall.File {
	if info, err := env.Host.Stat(path); err == nil && info.IsDir() {
		path += "/salt-all-in-one.nft"
	}
	content := func() (string, error) {
		tables, err := listTables(env)
		text := "#! nft -f\n"
		for _, family := range families {
			if len(tables[family]) > 0 {
				text += "\n" + strings.Join(tables[family], "\n")
			}
		}
		return text + "\n", err
	}
	essence := func(content string) string { return counters().ReplaceAllString(content, "") }
	return &firewall.File{Path: path, Content: content, Essence: essence}
}

var counters = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(` ?(packets \d+ bytes \d+|used \d+ \w*bytes|expires \w+)`)
})

type tablesFact struct{}

// listTables returns the text of each table, by family.
func listTables(env *states.Env) (map[string][]string, error) {
	return states.Fact(env.Run, tablesFact{}, func() (map[string][]string, error) {
		listing, err := nft.Output(env, "--numeric", "list", "ruleset")
		tables := map[string][]string{}
		for table := range strings.SplitAfterSeq(listing, "\n}\n") {
			if _, rest, found := strings.Cut("\n"+table, "\ntable "); found {
				family, _, _ := strings.Cut(rest, " ")
				tables[family] = append(tables[family], "table "+strings.TrimSpace(rest))
			}
		}
		return tables, err
	})
}
