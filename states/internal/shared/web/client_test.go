package web

import (
	"net/url"
	"testing"

	"formula/jinja/value"
	"formula/states"
	"formula/states/host"
)

func TestTheProxyComesFromTheRun(t *testing.T) {
	env := &states.Env{Host: host.New([]string{"HTTPS_PROXY=http://variable.test:1"}), Opts: value.NewDict()}
	check := func(want string) {
		if got, err := proxies(env).ProxyFunc()(&url.URL{Scheme: "https", Host: "files.test"}); err != nil || got.Host != want {
			t.Errorf("got %v, %v; want %s", got, err, want)
		}
	}
	check("variable.test:1")
	env.Opts.Update(value.NewDict("proxy_host", "option.test", "proxy_port", 2))
	check("option.test:2")
}
