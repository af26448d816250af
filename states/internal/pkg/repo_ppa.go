package pkg

import (
	"cmp"
	"errors"
	"path/filepath"
	"slices"
	"strings"

	"formula/jinja/value"
	"formula/states/host"
	"formula/states/internal/shared/tool"
)

// ppa returns the OWNER/NAME of the Launchpad archive that is meant, or "". Only Ubuntu and its kin have them.
func (a *aptSources) ppa(name string) string {
	if !slices.Contains([]string{"Ubuntu", "Mint", "neon"}, a.env.Grains.Text("os")) || a.Ppa == "" && !strings.HasPrefix(name, "ppa:") {
		return ""
	}
	return strings.TrimPrefix(cmp.Or(a.Ppa, name), "ppa:")
}

// hasPPA also reads .sources files, which is where newer releases put an archive.
func hasPPA(ppa string) (bool, error) {
	lists, _ := filepath.Glob(listFolder + "/*.list") // the patterns are well formed
	stanzas, _ := filepath.Glob(listFolder + "/*.sources")
	files, err := readListFiles(slices.Concat([]string{mainList}, lists, stanzas))
	names := func(line string) bool {
		return !strings.HasPrefix(line, "#") && strings.Contains(line, "ppa.launchpad") && strings.Contains(line, ".net/"+ppa+"/ubuntu")
	}
	return slices.ContainsFunc(files, func(file *listFile) bool { return slices.ContainsFunc(file.lines, names) }), err
}

func (a *aptSources) configurePPA(ppa string, wanted bool) (*repoEdit, error) {
	if enabled, _ := isEnabled(a.Extra); !enabled {
		wanted = false
	}
	if present, err := hasPPA(ppa); present == wanted || err != nil {
		return nil, err
	}
	changes := value.NewDict("repo", "ppa:"+ppa)
	return &repoEdit{predicted: changes, changes: changes, write: func(host.Writer) error {
		if a.env.Host.Which("apt-add-repository") == "" {
			return errors.New("a PPA needs apt-add-repository, from the package software-properties-common")
		}
		argv := slices.Concat([]string{"apt-add-repository", "-y"}, tool.FlagIf(!wanted, "--remove"), []string{"ppa:" + ppa})
		if _, err := (tool.Tool{}).Output(a.env, argv...); err != nil {
			return err
		}
		return a.refreshIf(a.refreshes())
	}}, nil
}
