package main

import (
	"encoding/json"
	"fmt"
	"os"
	"regexp"
	"runtime"
	"slices"
	"strings"
)

const (
	figuresFile = "tests/bench/figures.json"
	pageFile    = "docs/performance.md"
	plotFile    = "docs/performance.svg"
)

// figures are all that was measured. The page's tables and its plot are made from the published ones.
type figures struct {
	Machine   string
	Workloads []comparison
	Scale     []series
	Hosts     []fleetRun
	Reviews   []reviewRun
}

func describeMachine() string {
	processor := runtime.GOARCH
	info, _ := os.ReadFile("/proc/cpuinfo")
	if model := regexp.MustCompile(`model name\s*: (.*)`).FindSubmatch(info); model != nil {
		processor = string(model[1])
	}
	return fmt.Sprintf("%d cores of %s, %s", runtime.NumCPU(), processor, runtime.Version())
}

// The goals. slack is what a step may cost beyond its size.
const (
	slack               = 1.2
	controllerMegabytes = 200
)

// misses says which goals the figures fall short of.
func (f figures) misses() (misses []string) {
	miss := func(format string, args ...any) { misses = append(misses, fmt.Sprintf(format, args...)) }
	for _, s := range f.Scale {
		if time, memory := s.growth(); max(time, memory) > 10*slack {
			miss("%s: ten times the size took %.1f times the time and %.1f times the memory", s.Name, time, memory)
		}
	}
	for _, run := range f.Hosts {
		if run.Formula.Megabytes > controllerMegabytes {
			miss("%d hosts: the controller used %.0f MB", run.Hosts, run.Formula.Megabytes)
		}
		if growth := run.secondsPerHost() / f.Hosts[0].secondsPerHost(); growth > slack {
			miss("%d hosts: each took %.1f times as long as among %d", run.Hosts, growth, f.Hosts[0].Hosts)
		}
	}
	return append(misses, reviewMisses(f.Reviews)...)
}

func (r fleetRun) secondsPerHost() float64 { return r.Formula.Seconds / float64(r.Hosts) }

func readFigures(path string) (f figures, err error) {
	saved, err := os.ReadFile(path)
	if err != nil {
		return f, err
	}
	return f, json.Unmarshal(saved, &f)
}

// publish lays the figures over the published ones, so that a part can be measured again alone.
func (f figures) publish() error {
	all, err := readFigures(figuresFile)
	if err != nil {
		return err
	}
	all.Machine = f.Machine
	all.Workloads = overlay(all.Workloads, f.Workloads, func(c comparison) string { return c.Name })
	all.Scale = overlay(all.Scale, f.Scale, func(s series) string { return s.Name })
	all.Hosts = overlay(all.Hosts, f.Hosts, func(r fleetRun) int { return r.Hosts })
	all.Reviews = overlay(all.Reviews, f.Reviews, func(r reviewRun) int { return r.Hosts })
	if slices.ContainsFunc(all.Workloads, func(c comparison) bool { return c.Salt.Seconds == 0 }) {
		return fmt.Errorf("%s compares the workloads with Salt: give its salt-call", pageFile)
	}
	saved, err := json.MarshalIndent(all, "", " ")
	if err != nil {
		return err
	}
	page, err := os.ReadFile(pageFile)
	if err != nil {
		return err
	}
	return tree{figuresFile: string(saved) + "\n", pageFile: all.fill(string(page)), plotFile: all.plot()}.write(".")
}

func overlay[T any, Key comparable](old, fresh []T, key func(T) Key) []T {
	for _, item := range fresh {
		if i := slices.IndexFunc(old, func(other T) bool { return key(other) == key(item) }); i >= 0 {
			old[i] = item
		} else {
			old = append(old, item)
		}
	}
	return old
}

// fill rewrites what stands between <!-- NAME --> and <!-- end --> on the page.
func (f figures) fill(page string) string {
	parts := map[string]string{"machine": "Measured on " + f.Machine + ".\n"}
	for _, t := range f.tables() {
		parts[t.name] = t.String()
	}
	for name, text := range parts {
		opening := "<!-- " + name + " -->\n"
		if before, rest, found := strings.Cut(page, opening); found {
			_, after, _ := strings.Cut(rest, "<!-- end -->")
			page = before + opening + text + "<!-- end -->" + after
		}
	}
	return page
}
