package pkg

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"formula/jinja/bind"
	"formula/jinja/value"
	"formula/states"
	"formula/states/internal/shared/tool"
)

type infoCall struct {
	Names    []any `arg:",rest"`
	Failhard bool  `default:"true"`
}

// infoFields are Salt's keys, and dpkg-query's names for them.
var infoFields = [][2]string{
	{"name", "Package"}, {"architecture", "Architecture"}, {"packager", "Maintainer"}, {"source", "source:Package"},
	{"version", "Version"}, {"group", "Section"}, {"vendor", "Origin"}, {"url", "Homepage"},
	{"description", "Description"},
}

// These separate fields and packages. No control file holds them.
const fieldEnd, packageEnd = "\x1f", "\x1e"

func init() {
	states.RegisterFunction("pkg.info_installed", "Describes installed Debian packages.", infoInstalled)
}

func infoInstalled(env *states.Env, a *infoCall) (any, error) {
	if env.Grains.Text("os_family") != "Debian" {
		return nil, &bind.Error{Unsupported: true, Message: "pkg.info_installed needs Debian or its kin"}
	}
	format := "${db:Status-Status}"
	for _, field := range infoFields {
		format += fieldEnd + "${" + field[1] + "}"
	}
	argv := []string{"dpkg-query", "--show", "--showformat=" + format + packageEnd, "--"}
	exit, err := tool.Tool{}.Ask(env, append(argv, value.Strs(a.Names)...)...)
	if err != nil {
		return nil, err
	}
	env.Run.SetRetcode(exit.Code)
	if exit.Code != 0 && a.Failhard {
		return nil, fmt.Errorf("Error getting packages information: %s", exit.Stderr)
	}
	all := value.NewDict()
	for record := range strings.SplitSeq(exit.Stdout, packageEnd) {
		fields := strings.Split(record, fieldEnd)
		if fields[0] == "installed" && len(fields) == 1+len(infoFields) {
			all.Set(fields[1], describeInstalled(env, fields[1:]))
		}
	}
	return all, nil
}

func describeInstalled(env *states.Env, fields []string) *value.Dict {
	info := value.NewDict()
	for i, text := range fields {
		if text != "" {
			info.Set(infoFields[i][0], text)
		}
	}
	name := info.Text("name")
	if list, err := env.Host.Stat("/var/lib/dpkg/info/" + name + ".list"); err == nil {
		info.Set("install_date", list.ModTime().UTC().Format(time.RFC3339))
	}
	copyright, _ := env.Host.ReadFile("/usr/share/doc/" + name + "/copyright") // slim images leave it out
	var licenses []string
	for line := range strings.Lines(string(copyright)) {
		if license, found := strings.CutPrefix(line, "License:"); found {
			licenses = append(licenses, strings.TrimSpace(license))
		}
	}
	if licenses != nil {
		slices.Sort(licenses)
		info.Set("license", strings.Join(slices.Compact(licenses), ", "))
	}
	return info
}
