package handback

import (
	"bufio"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"syscall"
	"time"

	"formula/formula/internal/engine/children"
	"formula/formula/internal/engine/saltmodule"
	"formula/formula/internal/input/fileserver"
	"formula/formula/internal/wire"
	"formula/jinja/json"
	"formula/jinja/value"
	"formula/states"
)

// startedMark is set for the Salt that formula starts, in case that turns out to be a script that runs formula.
const startedMark = "FORMULA_STARTED_SALT"

// FindSalt returns the salt-call that the setting with_salt asks for: the one it names, or else the host's.
// It returns "" if there is none.
func FindSalt(env *states.Env) string {
	if env.Host.Getenv(startedMark) != "" {
		return ""
	}
	if named, isPath := env.Opts.Get("with_salt").(string); isPath {
		return env.Host.Which(named)
	}
	for _, folder := range append(filepath.SplitList(env.Host.Getenv("PATH")), "/usr/bin", "/opt/saltstack/salt") {
		if program := filepath.Join(folder, "salt-call"); filepath.IsAbs(program) && isScript(program) {
			return program
		}
	}
	return ""
}

// isScript tells Salt's salt-call from formula under that name.
func isScript(path string) bool {
	file, err := os.Open(path)
	if err != nil {
		return false
	}
	defer file.Close()
	start := make([]byte, 2)
	_, err = io.ReadFull(file, start)
	return err == nil && string(start) == "#!"
}

// installedSalt is a Client that starts the host's Salt at the first call. It ends with the run.
type installedSalt struct {
	program string
	env     *states.Env

	once  sync.Once
	peer  *wire.Peer
	fault error // why it did not start
	ended chan struct{}
	said  tail
}

// Call implements Client.
func (s *installedSalt) Call(ctx context.Context, method string, params *value.Dict) (any, error) {
	if err := s.ready(); err != nil {
		return nil, err
	}
	return s.call(ctx, method, params)
}

func (s *installedSalt) call(ctx context.Context, method string, params *value.Dict) (any, error) {
	answer, err := s.peer.Call(ctx, method, params)
	if errors.Is(err, wire.ErrClosed) || errors.Is(err, syscall.EPIPE) {
		<-s.ended
		return nil, errors.New("it ended early: " + cmp.Or(s.said.lastLine(), "it did not say why"))
	}
	return answer, err
}

func (s *installedSalt) ready() error {
	s.once.Do(func() {
		if err := s.start(); err != nil {
			s.fault = fmt.Errorf("cannot use Salt (%s): %w", s.program, err)
		}
	})
	return s.fault
}

func (s *installedSalt) start() error {
	folder, err := os.MkdirTemp("", "formula-salt-")
	if err != nil {
		return err
	}
	if err = s.prepare(folder); err == nil {
		err = s.spawn(folder)
	}
	if err != nil {
		return errors.Join(err, os.RemoveAll(folder))
	}
	settings := s.env.Opts.Copy()
	settings.Delete("grains")
	settings.Delete("pillar")
	_, err = s.call(s.env.Context, "settings", value.NewDict("opts", settings))
	return err
}

// prepare gives Salt a configuration of its own, so that it reads no pillar, fetches nothing, and reaches no master.
// The run's settings may hold secrets, so they follow through the pipe.
func (s *installedSalt) prepare(folder string) error {
	user, _ := s.env.Host.LookupUser(fmt.Sprint(s.env.Host.UID())) // Salt's default is root
	nothing := value.NewDict("base", value.NewList())
	configuration, err := json.Dump(value.NewDict(
		"formula_caller", true, "id", s.env.Opts.Get("id"), "user", cmp.Or(user.Name, "root"),
		"root_dir", folder, "verify_env", false, "log_file", os.DevNull, "minion_id_caching", false,
		"enable_fqdns_grains", false, "enable_gpu_grains", false,
		"file_client", "local", "file_roots", nothing, "pillar_roots", nothing,
		"module_dirs", value.NewList(folder), "fileserver_backend", value.NewList("formula"),
	), json.Options{})
	if err != nil {
		return err
	}
	if err := saltmodule.WriteForCaller(folder); err != nil {
		return err
	}
	return os.WriteFile(filepath.Join(folder, "minion"), []byte(configuration), 0o600)
}

// spawn starts Salt, which reads requests from its descriptor 3 and writes to 4.
func (s *installedSalt) spawn(folder string) error {
	saltReads, requests, err := os.Pipe()
	if err != nil {
		return err
	}
	defer saltReads.Close()
	replies, saltWrites, err := os.Pipe()
	if err != nil {
		return errors.Join(err, requests.Close())
	}
	defer saltWrites.Close()

	settings := s.env.Host.Settings()
	command := exec.Command(s.program, "--local", "--config-dir", folder, "--out=quiet", "formula.serve")
	command.Env = append(settings.Environ.Pairs(), startedMark+"=1")
	command.Dir = settings.Dir
	command.Stderr = &s.said
	command.WaitDelay = time.Second // a service that Salt started may hold its stderr for ever
	command.ExtraFiles = []*os.File{saltReads, saltWrites}
	command.SysProcAttr = &syscall.SysProcAttr{Setsid: true} // on Ctrl-C it finishes the state in hand
	if err := command.Start(); err != nil {
		return errors.Join(err, requests.Close(), replies.Close())
	}
	s.peer = wire.NewPeer(requests, fileserver.Handlers(s.env.Files))
	s.peer.Exact.Store(true)
	s.ended = make(chan struct{})
	go func() { _ = s.peer.Serve(bufio.NewReader(replies)) }() // each call reports a broken connection

	context.AfterFunc(s.env.Context, func() { _ = requests.Close() })
	ended := children.Add(s.env.Context)
	go func() {
		defer ended()
		_ = command.Wait() // what it said is more telling than its status
		_ = os.RemoveAll(folder)
		close(s.ended)
	}()
	return nil
}

// tail keeps the end of what Salt writes to its stderr. It is read only once Salt has ended.
type tail struct{ text []byte }

func (t *tail) Write(data []byte) (int, error) {
	const most = 2000
	t.text = append(t.text, data...)
	t.text = t.text[max(0, len(t.text)-most):]
	return len(data), nil
}

func (t *tail) lastLine() string {
	text := strings.TrimSpace(string(t.text))
	return text[strings.LastIndexByte(text, '\n')+1:]
}
