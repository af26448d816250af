// Package nginx asks nginx about itself, and signals it.
package nginx

import (
	"cmp"
	"fmt"
	"io"
	"net/http"
	"regexp"
	"strings"

	"formula/jinja/value"
	"formula/states"
	"formula/states/host"
	"formula/states/internal/shared/tool"
	"formula/states/internal/shared/web"
	"formula/states/weburl"
)

const (
	program       = "nginx"
	longestStatus = 4096
)

type signalCall struct{ Signal string }

type statusCall struct {
	URL string `default:"http://127.0.0.1/status"`
}

func init() {
	states.RegisterFunction("nginx.version", "Returns the server's version.", version).Needs(program)
	states.RegisterFunction("nginx.build_info", "Returns how the server was built.", buildInfo).Needs(program)
	states.RegisterFunction("nginx.configtest", "Tests the configuration.", configtest).Needs(program)
	states.RegisterFunction("nginx.status", "Returns the figures of a stub_status page.", status).Needs(program)
	states.RegisterAction("nginx.signal", "Starts, stops or reloads the server.", signal).Needs(program)
}

type buildKey struct{}

// describe returns the lines of nginx -V, of which the first has the version.
func describe(env *states.Env) ([]string, error) {
	return states.Fact(env.Run, buildKey{}, func() ([]string, error) {
		exit, err := tool.Tool{}.Ask(env, program, "-V")
		return strings.Split(exit.Stderr, "\n"), cmp.Or(err, exit.Err(program))
	})
}

func version(env *states.Env, _ *states.NoArgs) (any, error) {
	lines, err := describe(env)
	return lines[0][strings.LastIndex(lines[0], "/")+1:], err
}

func buildInfo(env *states.Env, _ *states.NoArgs) (any, error) {
	lines, err := describe(env)
	about := value.NewList()
	info := value.NewDict("info", about)
	for _, line := range lines {
		arguments, isArguments := strings.CutPrefix(line, "configure arguments:")
		if !isArguments {
			about.Append(line)
			continue
		}
		words := regexp.MustCompile(`(?:[^\s']|'[^']*')+`).FindAllString(arguments, -1)
		info.Set("build arguments", value.ListOf(words))
	}
	return info, err
}

func configtest(env *states.Env, _ *states.NoArgs) (any, error) {
	exit, err := tool.Tool{}.Ask(env, program, "-t")
	if err != nil {
		return nil, err
	}
	env.Run.SetRetcode(exit.Code)
	if exit.Code != 0 {
		return value.NewDict("comment", "Syntax Error", "stderr", exit.Stderr, "result", false), nil
	}
	return value.NewDict("comment", "Syntax OK", "stdout", exit.Stderr, "result", true), nil
}

func signal(env *states.Env, w host.Writer, a *signalCall) (any, error) {
	argv := []string{cmp.Or(w.Which(program), program)}
	switch a.Signal {
	case "start":
	case "reopen", "stop", "quit", "reload":
		argv = append(argv, "-s", a.Signal)
	default:
		return nil, fmt.Errorf("'%s' is no signal of nginx", a.Signal)
	}
	return tool.Tool{}.Report(env, w, argv...)
}

func status(env *states.Env, a *statusCall) (any, error) {
	response, err := web.Send(env, web.Request{URL: a.URL})
	if err != nil {
		return nil, err
	}
	defer response.Body.Close()
	if response.StatusCode != http.StatusOK {
		return nil, fmt.Errorf("%s: %s", weburl.Redact(a.URL), response.Status)
	}
	page, err := io.ReadAll(io.LimitReader(response.Body, longestStatus))
	if err != nil {
		return nil, err
	}
	return readStatus(string(page)), nil
}

// readStatus gives None for any page but that of stub_status.
func readStatus(page string) any {
	const layout = "Active connections: %d server accepts handled requests %d %d %d Reading: %d Writing: %d Waiting: %d"
	var n [7]int
	oneLine := strings.Join(strings.Fields(page), " ")
	_, err := fmt.Sscanf(oneLine, layout, &n[0], &n[1], &n[2], &n[3], &n[4], &n[5], &n[6])
	if err != nil {
		return nil
	}
	return value.NewDict("active connections", n[0], "accepted", n[1], "handled", n[2], "requests", n[3],
		"reading", n[4], "writing", n[5], "waiting", n[6])
}
