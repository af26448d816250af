package pkgrepo

import (
	"cmp"
	"errors"
	"slices"
	"strings"

	"formula/jinja/value"
	"formula/states/host"
	"formula/states/internal/shared/tool"
)

// ppa returns the OWNER/NAME of the Launchpad archive that is meant, or "". Only Ubuntu and its kin have them.
func (a *aptRepos) ppa(name string) string {
	hasPPAs := slices.Contains([]string{"Ubuntu", "Mint", "neon"}, a.env.Grains.Text("os"))
	if !hasPPAs || a.Ppa == "" && !strings.HasPrefix(name, "ppa:") {
		return ""
	}
	return strings.TrimPrefix(cmp.Or(a.Ppa, name), "ppa:")
}

func (a *aptRepos) configurePPA(ppa string, wanted bool) (*edit, error) {
	list, err := a.load()
	present := slices.ContainsFunc(list.entries(), func(e entry) bool {
		return !e.disabled && strings.Contains(e.uri, "ppa.launchpad") && strings.Contains(e.uri, ".net/"+ppa+"/ubuntu")
	})
	if present == wanted || err != nil {
		return nil, err
	}
	changes := value.NewDict("repo", "ppa:"+ppa)
	return &edit{predicted: changes, changes: changes, write: func(w host.Writer) error {
		if w.Which("apt-add-repository") == "" {
			return errors.New("a PPA needs apt-add-repository, from the package software-properties-common")
		}
		argv := slices.Concat([]string{"apt-add-repository", "-y"}, tool.FlagIf(!wanted, "--remove"), []string{"ppa:" + ppa})
		if _, err := (tool.Tool{}).Do(a.env, w, argv...); err != nil {
			return err
		}
		return a.refresh()
	}}, nil
}
