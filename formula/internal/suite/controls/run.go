package controls

import (
	"bytes"
	"context"
	"embed"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"time"
)

//go:embed ruby
var vocabulary embed.FS

// timeout is for all the controls of a suite.
const timeout = time.Hour

// Request says which controls to run, and where.
type Request struct {
	Checkout   string          `json:"checkout"`
	Profiles   []string        `json:"profiles"`
	Only       []string        `json:"only"` // names or /patterns/ of controls; none means all
	Inputs     json.RawMessage `json:"inputs"`
	InputFiles []string        `json:"input_files"`
	// NoSystemd says why services cannot be checked, or is "".
	NoSystemd string `json:"no_systemd"`

	// Ruby is the interpreter. With Machine set, it is in that folder, which it sees as its root,
	// while the controls still look at the real one.
	Ruby    string `json:"-"`
	Machine string `json:"-"`
}

// Control is what became of one. It has passed if it has no failure and no reason for not running.
type Control struct {
	Name     string    `json:"name"`
	File     string    `json:"file"`
	Line     int       `json:"line"`
	Failures []Failure `json:"failures"`
	// NotRun says why some or all of its checks did not run.
	NotRun  string  `json:"not_run"`
	Seconds float64 `json:"seconds"`
	// WholeFile is set where it stands for a file that was not evaluated.
	WholeFile bool `json:"whole_file"`
}

// Failure is a check that did not hold, or an error in a control's Ruby.
type Failure struct {
	File    string `json:"file"`
	Line    int    `json:"line"`
	Message string `json:"message"`
}

// FindRuby returns the interpreter's path.
func FindRuby() (string, error) {
	path, err := exec.LookPath("ruby")
	if err != nil {
		return "", errors.New("InSpec controls are Ruby, and there is no ruby on PATH; " +
			"install it, or leave the controls out with --no-controls")
	}
	return filepath.Abs(path)
}

// Run runs controls against the machine that this process sees. Controls may run any command.
func Run(ctx context.Context, r Request) ([]Control, error) {
	folder, err := os.MkdirTemp(r.Machine+"/run", "formula-controls-")
	if err != nil {
		return nil, err
	}
	defer os.RemoveAll(folder)
	if err := os.CopyFS(folder, vocabulary); err != nil {
		return nil, err
	}
	job, err := json.Marshal(r)
	if err != nil {
		return nil, err
	}
	if err := r.interpret(ctx, strings.TrimPrefix(folder, r.Machine), job); err != nil {
		return nil, err
	}
	reply, err := os.ReadFile(filepath.Join(folder, "results.json"))
	if err != nil {
		return nil, fmt.Errorf("ruby ended before the controls did: %w", err)
	}
	var results []Control
	if err := json.Unmarshal(reply, &results); err != nil {
		return nil, err
	}
	var all []Control
	for _, control := range results {
		if control.WholeFile && control.NotRun != "" {
			all = append(all, written(control.File, control.NotRun)...)
		} else {
			all = append(all, control)
		}
	}
	return all, nil
}

// interpret runs main.rb, in a folder as ruby sees it. What controls print is dropped.
func (r Request) interpret(ctx context.Context, folder string, job []byte) error {
	ctx, cancel := context.WithTimeoutCause(ctx, timeout, fmt.Errorf("the controls took over %v", timeout))
	defer cancel()
	var stderr bytes.Buffer
	command := exec.CommandContext(ctx, r.Ruby, "-W0", "-E", "UTF-8", folder+"/ruby/main.rb", folder+"/results.json")
	command.Dir = r.Checkout
	command.Stdin = bytes.NewReader(job)
	command.Stderr = &stderr
	command.WaitDelay = time.Second // a control may leave a process behind
	if r.Machine != "" {
		root, err := os.Open("/")
		if err != nil {
			return err
		}
		defer root.Close()
		command.ExtraFiles = []*os.File{root}
		command.Args = append(command.Args, "/proc/self/fd/3")
		command.SysProcAttr = &syscall.SysProcAttr{Chroot: r.Machine}
	}
	err := command.Run()
	if ctx.Err() != nil {
		return context.Cause(ctx)
	}
	if err != nil && !errors.Is(err, exec.ErrWaitDelay) {
		return fmt.Errorf("ruby could not run the controls (%w): %s", err, strings.TrimSpace(stderr.String()))
	}
	return nil
}
