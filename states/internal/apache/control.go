package apache

import (
	"fmt"
	"strings"

	"formula/jinja/value"
	"formula/states"
	"formula/states/host"
	"formula/states/internal/shared/tool"
)

type signalCall struct{ Signal string }

type flagKey string

func init() {
	registerQuestion("apache.version", "Returns the server's version.", "-v", readVersion)
	registerQuestion("apache.fullversion", "Returns the server's version, and how it was built.", "-V", readBuild)
	registerQuestion("apache.modules", "Lists the static and the shared modules that are loaded.", "-M", readModules)
	registerQuestion("apache.servermods", "Lists the modules that are compiled in.", "-l", readSources)
	registerQuestion("apache.directives", "Describes the directives that the server knows.", "-L", readDirectives)
	registerQuestion("apache.vhosts", "Lists the name-based virtual hosts of each address.", "-S", readHosts)
	states.RegisterAction("apache.signal", "Starts, stops or restarts the server, or tests its configuration.", signal).
		Needs("apache2ctl", "apachectl")
}

// control names the script that drives the server.
func control(env *states.Env) string {
	if family := env.Grains.Text("os_family"); family == "Debian" || family == "Suse" {
		return "apache2ctl"
	}
	return "apachectl"
}

func registerQuestion(name, doc, flag string, read func(output string) any) {
	states.RegisterFunction(name, doc, func(env *states.Env, _ *states.NoArgs) (any, error) {
		output, err := states.Fact(env.Run, flagKey(flag), func() (string, error) {
			return tool.Tool{}.Output(env, control(env), flag)
		})
		if err != nil {
			return nil, err
		}
		return read(output), nil
	}).Needs("apache2ctl", "apachectl")
}

func readVersion(output string) any {
	first, _, _ := strings.Cut(output, "\n")
	_, version, _ := strings.Cut(first, ": ")
	return version
}

func readBuild(output string) any {
	definitions := value.NewList()
	build := value.NewDict("compiled_with", definitions)
	for line := range strings.SplitSeq(output, "\n") {
		line = strings.TrimSpace(line)
		if key, text, isPair := strings.Cut(line, ": "); isPair {
			build.Set(strings.ReplaceAll(strings.ToLower(key), " ", "_"), strings.TrimSpace(text))
		} else if definition, defines := strings.CutPrefix(line, "-D "); defines {
			definitions.Append(definition)
		}
	}
	return build
}

func readModules(output string) any {
	static, shared := value.NewList(), value.NewList()
	for line := range strings.Lines(output) {
		name, linking, _ := strings.Cut(strings.TrimSpace(line), " ")
		switch linking {
		case "(static)":
			static.Append(name)
		case "(shared)":
			shared.Append(name)
		}
	}
	return value.NewDict("static", static, "shared", shared)
}

func readSources(output string) any {
	sources := value.NewList()
	for word := range strings.FieldsSeq(output) {
		if strings.HasSuffix(word, ".c") {
			sources.Append(word)
		}
	}
	return sources
}

// readDirectives reads entries whose description follows on lines that start with a tab.
func readDirectives(output string) any {
	directives := value.NewDict()
	for entry := range strings.SplitSeq(strings.ReplaceAll(output, "\n\t", "\t"), "\n") {
		name, description, _ := strings.Cut(entry, "\t")
		if name != "" {
			directives.Set(name, strings.ReplaceAll(description, "\t", "\n"))
		}
	}
	return directives
}

func readHosts(output string) any {
	addresses, hosts := value.NewDict(), value.NewDict()
	for line := range strings.Lines(output) {
		words := strings.Fields(line)
		switch {
		case strings.Contains(line, "is a NameVirtualHost"):
			hosts = value.NewDict()
			addresses.Set(words[0], hosts)
		case len(words) >= 4 && words[0] == "default": // default server NAME (FILE:LINE)
			hosts.Set("default", value.NewDict("vhost", words[2], "conf", strings.Trim(words[3], "()")))
		case len(words) >= 5 && words[0] == "port": // port 80 namevhost NAME (FILE:LINE)
			port, name, place := words[1], words[3], strings.Trim(words[4], "()")
			hosts.Set(name, value.NewDict("vhost", name, "conf", place, "port", port))
		}
	}
	return addresses
}

func signal(env *states.Env, w host.Writer, a *signalCall) (any, error) {
	var argv []string
	switch a.Signal {
	case "start", "stop", "restart", "graceful", "graceful-stop":
		argv = []string{control(env), "-k", a.Signal}
	case "configtest", "status", "fullstatus":
		argv = []string{control(env), a.Signal}
	default:
		return nil, fmt.Errorf("'%s' is no signal of Apache", a.Signal)
	}
	return tool.Tool{}.Report(env, w, argv...)
}
