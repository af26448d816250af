package main

import (
	"bytes"
	"cmp"
	"encoding/json"
	"fmt"
	"math"
	"os"
	"os/exec"
	"strings"
	"syscall"
	"time"
)

// cost is what a command took.
type cost struct {
	Seconds   float64
	Megabytes float64 // the peak resident size of its largest process
	Results   int     // how many states it printed

	ProcessorSeconds float64 `json:",omitempty"` // of a single run
}

func init() { helpers["once"] = once }

// once runs a command and prints its cost. It is a process of its own because Linux starts a child's
// peak memory at its parent's, and bench holds large trees.
func once(argv []string) error {
	output, err := os.CreateTemp("", "formula-bench")
	if err != nil {
		return err
	}
	defer os.Remove(output.Name())
	command := exec.Command(argv[0], argv[1:]...)
	command.Stdout = output
	command.Stderr = output
	start := time.Now()
	failure := command.Run()
	seconds := time.Since(start).Seconds()
	printed, err := os.ReadFile(output.Name())
	err = cmp.Or(failure, err)
	if err != nil {
		return fmt.Errorf("%s: %w\n%s", strings.Join(argv, " "), err, printed[:min(len(printed), 2000)])
	}
	process := command.ProcessState
	peakKilobytes := process.SysUsage().(*syscall.Rusage).Maxrss
	return json.NewEncoder(os.Stdout).Encode(cost{
		Seconds:   seconds,
		Megabytes: float64(peakKilobytes) * 1024 / 1e6,
		Results:   bytes.Count(printed, []byte(`"__sls__"`)),

		ProcessorSeconds: (process.UserTime() + process.SystemTime()).Seconds(),
	})
}

// ask runs one of bench's helpers and reads its answer.
func ask[T any](command *exec.Cmd) (answer T, err error) {
	command.Stderr = os.Stderr
	printed, err := command.Output()
	if err != nil {
		return answer, err
	}
	return answer, json.Unmarshal(printed, &answer)
}

func runOnce(argv []string) (cost, error) {
	self, err := os.Executable()
	if err != nil {
		return cost{}, err
	}
	return ask[cost](exec.Command(self, append([]string{"once"}, argv...)...))
}

// A command is run at least minRuns times, and a quick one until it has filled minSeconds.
const (
	minRuns    = 3
	minSeconds = 0.5
)

// best is the shortest time of a command, since noise only adds, and the most memory that it used.
func best(argv []string) (cost, error) {
	found := cost{Seconds: math.Inf(1)}
	spent := 0.0
	for runs := 0; runs < minRuns || spent < minSeconds; runs++ {
		one, err := runOnce(argv)
		if err != nil {
			return cost{}, err
		}
		found.Seconds = min(found.Seconds, one.Seconds)
		found.Megabytes = max(found.Megabytes, one.Megabytes)
		found.Results = one.Results
		spent += one.Seconds
	}
	return found, nil
}

// inTurns times commands that grow tenfold, in rounds, and keeps each one's best round.
// For all but the last command, a round is the mean of ten runs: one short run can fall in a moment when the machine
// is fast, which a long run cannot, and that would exaggerate the growth.
func inTurns(commands [][]string) ([]cost, error) {
	found := make([]cost, len(commands))
	for round := range minRuns {
		for i, argv := range commands {
			runs := 10
			mean := 0.0
			if i == len(commands)-1 {
				runs = 1
			}
			for range runs {
				one, err := runOnce(argv)
				if err != nil {
					return nil, err
				}
				mean += one.Seconds / float64(runs)
				found[i].Megabytes = max(found[i].Megabytes, one.Megabytes)
				found[i].Results = one.Results
			}
			if round == 0 || mean < found[i].Seconds {
				found[i].Seconds = mean
			}
		}
	}
	return found, nil
}

// warm is best, after a first run that fills caches and makes the changes.
func warm(argv []string) (cost, error) {
	if _, err := runOnce(argv); err != nil {
		return cost{}, err
	}
	return best(argv)
}
