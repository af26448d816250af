package cron

import (
	"testing"

	"pgregory.net/rapid"

	"formula/states/internal/shared/textfile"
)

func TestAddingThenRemovingAJobKeepsEveryByte(t *testing.T) {
	line := rapid.SampledFrom([]string{"A=b c", "1\t2 * * *  odd  spacing", "@daily x", "#DISABLED#* * * * * off", "# caf\xe9", "", "junk", "# " + identifierMark + "x"})
	rapid.Check(t, func(t *rapid.T) {
		text := "# mine\n" + managedMark + "\n" + textfile.Join(rapid.SliceOf(line).Draw(t, "lines")...)
		job := entry{schedule: []string{"random", "2:4", "*", "*", "*"}, command: "A=1 run", identifier: "job", comment: new("two\nlines")}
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
