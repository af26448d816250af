package lock

import (
	"bytes"
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"time"

	"github.com/vmihailenco/msgpack/v5"
)

// Job is a file in the proc folder of Salt's cachedir. Salt starts no state run while one that is alive has a
// function of the state module.
type Job struct {
	Function string `msgpack:"fun"`
	ID       string `msgpack:"jid"` // the time when it began
	PID      int    `msgpack:"pid"`
	// IsFormula marks a job of ours. The lock file already orders those.
	IsFormula bool `msgpack:"formula"`
}

// joinSaltJobs lists this run among Salt's jobs, and waits for the state runs that Salt began earlier.
// Those that it begins later see this one. The caller must call withdraw, even after an error.
func (o Options) joinSaltJobs(ctx context.Context) (withdraw func(), err error) {
	if o.SaltCache == "" {
		return func() {}, nil
	}
	folder := filepath.Join(o.SaltCache, "proc")
	if o.HasSalt {
		_ = os.MkdirAll(folder, 0o755) // a user who may not, shares no cachedir with that Salt
	}
	if _, err := os.Stat(folder); err != nil {
		return func() {}, nil
	}
	id := jobID(time.Now())
	withdraw = announce(folder, id, o.Owner)
	return withdraw, o.waitWhile(ctx, func() (string, error) { return earlierSaltRun(folder, id), nil })
}

// announce writes this run's job. If it cannot, the run goes on, as Salt's own would.
func announce(folder, id string, pid int) (withdraw func()) {
	stop := func() {}
	if pid == 0 {
		pid, stop = standIn()
	}
	path := filepath.Join(folder, id)
	draft := filepath.Join(filepath.Dir(folder), ".formula-job") // Salt deletes a job that it finds half written
	content, err := msgpack.Marshal(Job{Function: "state.apply", ID: id, PID: pid, IsFormula: true})
	if err == nil && os.WriteFile(draft, content, 0o644) == nil {
		_ = os.Rename(draft, path)
	}
	return func() {
		_ = os.Remove(path)
		stop()
	}
}

// standIn returns a process that Salt believes to be one of its own, which lives until stop or until this one dies.
// Salt throws a job away unless the command line of its process holds the word "salt".
func standIn() (pid int, stop func()) {
	if looksLikeSalt(os.Getpid()) {
		return os.Getpid(), func() {}
	}
	command := exec.Command("/bin/sh", "-c", "read line", "formula-salt-job")
	command.Dir = "/"
	command.SysProcAttr = &syscall.SysProcAttr{Setpgid: true} // Ctrl-C leaves it, while a state finishes
	input, err := command.StdinPipe()
	if err != nil || command.Start() != nil {
		return os.Getpid(), func() {}
	}
	return command.Process.Pid, func() {
		_ = input.Close()
		_ = command.Wait()
	}
}

// looksLikeSalt is also false of a process that has ended.
func looksLikeSalt(pid int) bool {
	commandLine, _ := os.ReadFile(fmt.Sprintf("/proc/%d/cmdline", pid))
	return bytes.Contains(commandLine, []byte("salt"))
}

// earlierSaltRun describes a state run of Salt's that began before the job of that ID and is still going, or gives "".
func earlierSaltRun(folder, id string) string {
	for _, job := range saltRuns(folder) {
		if job.ID <= id && !isAncestor(job.PID) { // an ancestor is waiting for this run
			return fmt.Sprintf("Salt's %s (PID %d)", job.Function, job.PID)
		}
	}
	return ""
}

// saltRuns lists the state runs of Salt's that are still going.
func saltRuns(folder string) (runs []Job) {
	entries, _ := os.ReadDir(folder)
	for _, entry := range entries {
		var job Job
		content, _ := os.ReadFile(filepath.Join(folder, entry.Name()))
		if msgpack.Unmarshal(content, &job) != nil || job.IsFormula || job.PID == os.Getpid() {
			continue
		}
		if strings.HasPrefix(job.Function, "state.") && looksLikeSalt(job.PID) {
			runs = append(runs, job)
		}
	}
	return runs
}

// jobTime is the layout of a job's ID, but for the dot.
const jobTime = "20060102150405.000000"

func jobID(began time.Time) string { return strings.Replace(began.UTC().Format(jobTime), ".", "", 1) }

// Began returns the time that a job's ID stands for, or the zero time.
func (j Job) Began() time.Time {
	seconds := min(len(j.ID), len("20060102150405"))
	began, _ := time.Parse(jobTime, j.ID[:seconds]+"."+j.ID[seconds:])
	return began
}
