// Package ps describes processes and the host's resources as Python's psutil does, and sends signals.
package ps

import (
	"cmp"
	"fmt"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"formula/jinja/value"
	"formula/states/host"
	"formula/states/internal/shared/proc"
)

// ticksPerSecond is the unit of the times in /proc, which Linux fixes whatever its own clock does.
const ticksPerSecond = 100

func seconds(ticks string) float64 { return float64(proc.Int(ticks)) / ticksPerSecond }

// process is a process as it was when it was read.
type process struct {
	host    host.Reader
	pid     int
	command string   // the kernel's name for it, cut to 15 bytes
	stat    []string // the fields of its stat file, from the third
}

// field takes the number that the proc(5) manual gives.
func (p *process) field(number int) string {
	if number-3 >= len(p.stat) {
		return ""
	}
	return p.stat[number-3]
}

// file gives "" for a process that has ended, or is another user's.
func (p *process) file(name string) string {
	content, _ := p.host.ReadFile(fmt.Sprintf("/proc/%d/%s", p.pid, name))
	return string(content)
}

// findProcess gives nil if there is none.
func findProcess(r host.Reader, pid int) *process {
	p := &process{host: r, pid: pid}
	stat := p.file("stat")
	start := strings.Index(stat, "(")
	end := strings.LastIndex(stat, ")") // the name may hold anything
	if start < 0 || end < start {
		return nil
	}
	p.command = stat[start+1 : end]
	p.stat = strings.Fields(stat[end+1:])
	return p
}

func allProcesses(r host.Reader) ([]*process, error) {
	entries, err := r.ReadDir("/proc")
	var all []*process
	for _, entry := range entries {
		if pid := proc.Int(entry.Name()); pid > 0 {
			all = append(all, findProcess(r, pid))
		}
	}
	all = slices.DeleteFunc(all, func(p *process) bool { return p == nil })
	slices.SortFunc(all, func(a, b *process) int { return a.pid - b.pid })
	return all, err
}

// arguments parts at spaces the title that a daemon has written over its arguments.
func (p *process) arguments() []string {
	line := strings.TrimRight(p.file("cmdline"), "\x00")
	if strings.Contains(line, "\x00") {
		return strings.Split(line, "\x00")
	}
	return strings.Fields(line)
}

// name restores from the first argument a name that the kernel has cut.
func (p *process) name() string {
	const cutLength = 15
	if len(p.command) < cutLength {
		return p.command
	}
	if arguments := p.arguments(); len(arguments) > 0 && strings.HasPrefix(filepath.Base(arguments[0]), p.command) {
		return filepath.Base(arguments[0])
	}
	return p.command
}

// uid is the real one.
func (p *process) uid() string {
	_, rest, _ := strings.Cut(p.file("status"), "\nUid:\t")
	uid, _, _ := strings.Cut(rest, "\t")
	return uid
}

func (p *process) username() string {
	uid := p.uid()
	user, _ := p.host.LookupUser(uid) // one that has no name goes by its number
	return cmp.Or(user.Name, uid)
}

func (p *process) status() string {
	names := map[string]string{
		"R": "running", "S": "sleeping", "D": "disk-sleep", "T": "stopped", "t": "tracing-stop",
		"Z": "zombie", "X": "dead", "I": "idle", "P": "parked",
	}
	return cmp.Or(names[p.field(3)], "?")
}

func (p *process) busyTicks() int { return proc.Int(p.field(14)) + proc.Int(p.field(15)) }

func (p *process) link(name string) any {
	target, err := p.host.Readlink("/proc/" + strconv.Itoa(p.pid) + "/" + name)
	if err != nil {
		return nil
	}
	return strings.TrimSuffix(target, " (deleted)")
}

func (p *process) createTime() float64 {
	figures, _ := proc.Figures(p.host, "stat") // without it, the time counts from the boot
	return float64(figures["btime"]) + seconds(p.field(22))
}

func (p *process) cpuTimes() *value.Dict {
	return value.NewDict("user", seconds(p.field(14)), "system", seconds(p.field(15)),
		"children_user", seconds(p.field(16)), "children_system", seconds(p.field(17)), "iowait", seconds(p.field(42)))
}

func (p *process) memory() *value.Dict {
	var pages [7]string
	copy(pages[:], strings.Fields(p.file("statm")))
	pages[0], pages[1] = pages[1], pages[0] // psutil has the resident size first
	sizes := value.NewDict()
	for i, name := range []string{"rss", "vms", "shared", "text", "lib", "data", "dirty"} {
		sizes.Set(name, proc.Int(pages[i])*host.PageSize())
	}
	return sizes
}

// attributes are those of psutil's that formula has. They leave out the environment, which often holds secrets.
func (p *process) attributes() *value.Dict {
	return value.NewDict("pid", p.pid, "ppid", proc.Int(p.field(4)), "name", p.name(),
		"cmdline", value.ListOf(p.arguments()), "exe", p.link("exe"), "cwd", p.link("cwd"),
		"username", p.username(), "status", p.status(), "create_time", p.createTime(),
		"nice", proc.Int(p.field(19)), "num_threads", proc.Int(p.field(20)),
		"cpu_times", valuesOf(p.cpuTimes()), "memory_info", valuesOf(p.memory()))
}

func valuesOf(dict *value.Dict) (values value.Tuple) {
	for _, v := range dict.All() {
		values = append(values, v)
	}
	return values
}
