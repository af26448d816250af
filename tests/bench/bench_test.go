package main

import (
	"os"
	"path/filepath"
	"slices"
	"testing"

	"formula/formula"
)

// TestMain lets the test binary stand in for salt-call and for bench's helpers.
func TestMain(m *testing.M) {
	switch {
	case filepath.Base(os.Args[0]) == "salt-call":
		os.Exit(formula.Main(os.Args))
	case len(os.Args) > 1 && helpers[os.Args[1]] != nil:
		main()
	default:
		m.Run()
	}
}

func must[T any](result T, err error) func(*testing.T) T {
	return func(t *testing.T) T {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
		return result
	}
}

func check(b *testing.B, err error) {
	b.Helper()
	if err != nil {
		b.Fatal(err)
	}
}

// applying returns the command line that applies an SLS.
func applying(b *testing.B, sls string) []string {
	self, err := os.Executable()
	check(b, err)
	programs, err := newBench(self, "", "")
	b.Cleanup(func() { _ = os.RemoveAll(programs.scratch) })
	check(b, err)
	argv, err := tree{"salt/s.sls": sls}.lay(b.TempDir(), programs.formula, "state.apply s")
	check(b, err)
	return argv
}

func results(t *testing.T, files tree, arguments string) int {
	self := must(os.Executable())(t)
	b := must(newBench(self, "", ""))(t)
	defer os.RemoveAll(b.scratch)
	argv := must(files.lay(t.TempDir(), b.formula, arguments))(t)
	return must(runOnce(argv))(t).Results
}

func TestEveryShapeSucceeds(t *testing.T) {
	few := map[string]int{"extend": 100, "exclude": 1, "pillar": 1, "loop": 1}
	for _, s := range shapes {
		got := results(t, s.files(200), "state.apply s")
		want, isFew := few[s.name]
		if isFew && got != want || !isFew && got < 200 {
			t.Errorf("%s gave %d results", s.name, got)
		}
	}
}

func TestEveryWorkloadSucceeds(t *testing.T) {
	want := map[string]int{"start-up": 0, "compile": 140, "templates": 400, "guards": 100}
	for _, w := range workloads() {
		if got := results(t, w.files, w.arguments); got != want[w.name] {
			t.Errorf("%s gave %d results, not %d", w.name, got, want[w.name])
		}
	}
}

func TestMisses(t *testing.T) {
	f := figures{
		Scale: []series{
			{Name: "linear", Costs: []cost{{Seconds: 1, Megabytes: 20}, {Seconds: 11, Megabytes: 200}}},
			{Name: "square", Costs: []cost{{Seconds: 1, Megabytes: 20}, {Seconds: 100, Megabytes: 40}}},
		},
		Hosts: []fleetRun{
			{Hosts: 10, Formula: cost{Seconds: 1}},
			{Hosts: 100, Formula: cost{Seconds: 20, Megabytes: 201}},
		},
	}
	want := []string{
		"square: ten times the size took 100.0 times the time and 2.0 times the memory",
		"100 hosts: the controller used 201 MB",
		"100 hosts: each took 2.0 times as long as among 10",
	}
	if got := f.misses(); !slices.Equal(got, want) {
		t.Errorf("got %q", got)
	}
}

func TestPageShowsThePublishedFigures(t *testing.T) {
	t.Chdir("../..")
	f := must(readFigures(figuresFile))(t)
	page := string(must(os.ReadFile(pageFile))(t))
	plot := string(must(os.ReadFile(plotFile))(t))
	if f.fill(page) != page || f.plot() != plot {
		t.Errorf("%s or its plot differs from %s: run make figures ONLY=nothing", pageFile, figuresFile)
	}
}
