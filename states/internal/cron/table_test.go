package cron

import (
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"formula/jinja/value"
	"formula/states"
	"formula/states/host"
	"formula/states/internal/shared/edittest"
	"formula/states/internal/shared/textfile"
)

func TestAddingThenRemovingAJobKeepsEveryByte(t *testing.T) {
	line := rapid.SampledFrom([]string{
		"A=b c", "1\t2 * * *  odd  spacing", "@daily x", "#DISABLED#* * * * * off", "# caf\xe9", "", "junk",
		"# " + identifierMark + "x",
	})
	rapid.Check(t, func(t *rapid.T) {
		text := "# mine\n" + managedMark + "\n" + textfile.Join(rapid.SliceOf(line).Draw(t, "lines")...)
		job := entry{
			schedule:   []string{"random", "2:4", "*", "*", "*"},
			command:    "A=1 run",
			identifier: "job",
			comment:    new("@daily looks like a job\nlines"),
		}
		for _, want := range []outcome{added, present} {
			table := parse(text)
			if want == present {
				_, _ = table.setJob(job) // the first round has checked it
				table = parse(table.String())
			}
			if got, err := table.setJob(job); got != want || err != nil {
				t.Fatalf("got %s, %v; want %s", got, err, want)
			}
			if table.removeJob("", "job", make([]string, 5)) != removed || table.String() != text {
				t.Fatalf("%q became %q", text, table.String())
			}
		}
	})
}

func TestAJobCannotSpillOntoAnotherLine(t *testing.T) {
	for _, job := range []entry{
		{schedule: []string{"@daily"}, command: "a\nb"},
		{schedule: []string{"1 2", "*", "*", "*", "*"}, command: "a"},
	} {
		if _, err := parse("").setJob(job); err == nil {
			t.Errorf("%+v was accepted", job)
		}
	}
}

// keepTableIn puts a crontab program on the PATH of env that keeps its table at path, and counts its calls beside it.
// The real program is run by the cases, in a sandbox.
func keepTableIn(env *states.Env, path string) {
	folder := filepath.Dir(path)
	script := "#!/bin/sh\necho >>'" + path + ".calls'\n" +
		"for last; do :; done\ncase $last in -l) exec cat '" + path + "' ;; *) exec cat >'" + path + "' ;; esac\n"
	if err := os.WriteFile(filepath.Join(folder, "crontab"), []byte(script), 0o700); err != nil {
		panic(err)
	}
	env.Host = host.New([]string{"PATH=" + folder + ":/usr/bin:/bin"})
}

func TestUntidyCrontabs(t *testing.T) {
	const id = "# " + identifierMark
	editor := func(state, pattern string, count int, args ...any) edittest.Editor {
		return edittest.Editor{
			State:     state,
			Args:      func(string) *value.Dict { return value.NewDict(args...) },
			Prepare:   keepTableIn,
			PlainOnly: true,
			Others:    []string{"", "#0 1 * * * off by hand", "  5 5 * * * other caf\xe9", "OTHER = 1", "@daily other"},
			Named: []string{
				managedMark, managedMark, id + "job\n0 3 * * * run", "# why " + identifierMark + "job \n@reboot run --old",
				id + "job\n" + disabledMark + "0 2 * * * run", "WHO=a", " WHO = b",
			},
			Done: func(text string) bool {
				_, managed, _ := strings.Cut(text, managedMark)
				return len(regexp.MustCompile(pattern).FindAllString(managed, -1)) == count
			},
		}
	}
	editor("cron.present", ` run\b`, 1, "name", "run", "identifier", "job", "minute", 0, "hour", 3).Run(t, "present")
	editor("cron.absent", ` run\b`, 0, "name", "run", "identifier", "job").Run(t, "absent")
	editor("cron.env_present", `WHO ?= ?[^a]`, 0, "name", "WHO", "value", "a").Run(t, "variable")
	editor("cron.env_absent", `WHO`, 0, "name", "WHO").Run(t, "no variable")
}

func TestATableIsReadOnceAndItsChangeCanBeTakenBack(t *testing.T) {
	path := filepath.Join(t.TempDir(), "table")
	env := edittest.NewEnv(t)
	keepTableIn(env, path)
	const before = "@daily mine\n"
	if err := os.WriteFile(path, []byte(before), 0o600); err != nil {
		t.Fatal(err)
	}
	for _, name := range []string{"a", "b", "c"} {
		edittest.Apply(env, "cron.absent", value.NewDict("name", name))
	}
	if calls, _ := os.ReadFile(path + ".calls"); len(calls) != 1 {
		t.Errorf("crontab ran %d times", len(calls))
	}
	change := edittest.Apply(env, "cron.present", value.NewDict("name", "run")).Reversals[0]
	if held := edittest.Apply(env.WithTest(true), change.After.State, change.After.Args); held.Status != states.Succeeded {
		t.Errorf("what should hold now does not: %s", held.Comment)
	}
	edittest.Apply(env, change.Before.State, change.Before.Args)
	if table, _ := os.ReadFile(path); string(table) != before {
		t.Errorf("the table is %q", table)
	}
}
