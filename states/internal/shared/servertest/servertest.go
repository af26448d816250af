// Package servertest starts real servers on loopback for tests, and applies states to them.
package servertest

import (
	"log/slog"
	"net"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"

	"formula/jinja/value"
	"formula/jinja/yaml"
	"formula/states"
	"formula/states/host"
)

// Need skips the test unless the programs are installed. With FORMULA_TEST_ALL=1 it fails instead.
func Need(t *testing.T, programs ...string) {
	t.Helper()
	var missing []string
	for _, program := range programs {
		if _, err := exec.LookPath(program); err != nil {
			missing = append(missing, program)
		}
	}
	if missing != nil && os.Getenv("FORMULA_TEST_ALL") == "1" {
		t.Fatalf("needs %s", strings.Join(missing, " and "))
	} else if missing != nil {
		t.Skipf("left out: needs %s", strings.Join(missing, " and "))
	}
}

// Must returns v, and is for set-up that has no reason to fail.
func Must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

// FreePort returns a loopback port that nothing listens on.
func FreePort() string {
	listener := Must(net.Listen("tcp", "127.0.0.1:0"))
	defer listener.Close()
	_, port, _ := strings.Cut(listener.Addr().String(), ":")
	return port
}

// Start runs a server until the test ends, and returns once it is ready.
func Start(t *testing.T, ready func() bool, argv ...string) {
	t.Helper()
	log := Must(os.Create(filepath.Join(t.TempDir(), "log")))
	defer log.Close()
	server := exec.CommandContext(t.Context(), argv[0], argv[1:]...)
	server.Stderr, server.SysProcAttr = log, &syscall.SysProcAttr{Pdeathsig: syscall.SIGKILL}
	if err := server.Start(); err != nil {
		t.Fatal(err)
	}
	ended := make(chan struct{})
	go func() { _ = server.Wait(); close(ended) }()
	t.Cleanup(func() { <-ended })
	for giveUp := time.After(3 * time.Minute); !ready(); {
		select {
		case <-time.After(100 * time.Millisecond):
			continue
		case <-ended:
		case <-giveUp:
		}
		t.Fatalf("%s did not start:\n%s", argv[0], Must(os.ReadFile(log.Name())))
	}
}

// Etcd starts etcd with more flags, and returns its port.
func Etcd(t *testing.T, flags ...string) string {
	t.Helper()
	Need(t, "etcd")
	port := FreePort()
	clients, peers := "http://127.0.0.1:"+port, "http://127.0.0.1:"+FreePort()
	Start(t, func() bool {
		response, err := http.Get(clients + "/health")
		return err == nil && response.Body.Close() == nil && response.StatusCode == http.StatusOK
	}, append([]string{
		"etcd", "--data-dir", t.TempDir(), "--listen-client-urls", clients, "--advertise-client-urls", clients,
		"--listen-peer-urls", peers, "--initial-advertise-peer-urls", peers, "--initial-cluster", "default=" + peers,
	}, flags...)...)
	return port
}

// Dict reads YAML.
func Dict(text string) *value.Dict { return Must(yaml.Load(text, yaml.LoadOptions{})).(*value.Dict) }

type registry struct{ states.Modules }

func (registry) Function(_ *states.Env, name string) (*states.Function, error) {
	return states.RegisteredFunction(name), nil
}

// Env is a host named node1 with that configuration, in YAML, and no environment variables.
func Env(t *testing.T, opts string) *states.Env {
	return &states.Env{
		Context: t.Context(), Host: host.New(nil), Log: slog.New(slog.DiscardHandler), Modules: registry{}, Run: &states.Run{},
		Opts: Dict(opts), Grains: value.NewDict("id", "node1"), Pillar: value.NewDict(),
	}
}

// Apply runs a state with arguments in YAML, and checks that "result changes comment" contains want.
func Apply(t *testing.T, env *states.Env, state, arguments, want string) {
	t.Helper()
	plan, err := states.RegisteredState(state).Check(env, Dict(arguments))
	result := states.Settle(env, plan, err)
	if got := value.Repr(result.Status.Value()) + " " + value.Repr(result.Changes.Copy()) + " " + result.Comment; !strings.Contains(got, want) {
		t.Errorf("%s %s:\n got %s\nwant %s", state, arguments, got, want)
	}
}

// Call calls a function with keywords in YAML, and checks the repr of what it returns.
func Call(t *testing.T, env *states.Env, function, keywords, want string) {
	t.Helper()
	if got, err := env.Call(function, value.Args{Keywords: Dict(keywords)}); err != nil || value.Repr(got) != want {
		t.Errorf("%s %s:\n got %s, %v\nwant %s", function, keywords, value.Repr(got), err, want)
	}
}
