package cron

import (
	"cmp"
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"
	"strconv"
	"strings"
)

// outcome is what an edit did, in the words that the functions return.
type outcome string

const (
	present outcome = "present"
	added   outcome = "new"
	updated outcome = "updated"
	absent  outcome = "absent"
	removed outcome = "removed"
)

func (o outcome) changed() bool { return o != present && o != absent }

// randomSpans bound "random" for each field. Every month has a 28th.
var randomSpans = [...][2]int{{0, 59}, {0, 23}, {1, 28}, {1, 12}, {0, 6}}

// is says whether e is the job of that identifier. One that has none is known by its command.
func (e entry) is(command, identifier string) bool {
	if e.identifier == "" {
		return e.isJob() && e.command == command
	}
	return e.identifier == strings.TrimSpace(identifier)
}

// find gives the place of the entry that stands for a job, or -1. Best is one that has its identifier, and then one
// that has its schedule, since other jobs may run the same command.
func (t *table) find(job entry) int {
	for _, fits := range []func(entry) bool{
		func(e entry) bool { return e.identifier != "" },
		func(e entry) bool { return slices.Equal(e.schedule, job.schedule) },
		func(entry) bool { return true },
	} {
		at := slices.IndexFunc(t.entries, func(e entry) bool { return e.is(job.command, job.identifier) && fits(e) })
		if at >= 0 {
			return at
		}
	}
	return -1
}

// setJob leaves one job of the identifier. As Salt does, it moves a job that it changes to the end of its kind.
// A nil comment keeps the one there is.
func (t *table) setJob(job entry) (outcome, error) {
	if strings.ContainsAny(job.command+job.identifier, "\r\n") {
		return "", errors.New("a cron job's command and identifier must each be on one line")
	}
	var old entry
	at := t.find(job)
	if at >= 0 {
		old = t.entries[at]
	}
	job.comment = cmp.Or(job.comment, old.comment)
	job.schedule = drawSchedule(job.schedule, old.schedule)
	wanted := job.rendered()
	if !slices.Equal(wanted.schedule, job.schedule) || wanted.command == "" {
		return "", fmt.Errorf("'%s' with this command is not a cron job", strings.Join(job.schedule, " "))
	}
	if at < 0 {
		t.add(wanted)
		return added, nil
	}
	isCopy := func(e entry) bool { return e.identifier != "" && e.identifier == wanted.identifier }
	if old.rendered().text == wanted.rendered().text && !slices.ContainsFunc(t.entries[at+1:], isCopy) {
		return present, nil
	}
	t.entries = slices.Delete(t.entries, at, at+1)
	t.remove(isCopy)
	t.add(wanted)
	return updated, nil
}

// drawSchedule gives a number to each field that is "random" or "low:high", unless the job already has one that fits.
func drawSchedule(wanted, current []string) []string {
	if len(wanted) != len(randomSpans) {
		return wanted
	}
	drawn := make([]string, len(wanted))
	for i, field := range wanted {
		have := "*"
		if len(current) == len(wanted) {
			have = current[i]
		}
		drawn[i] = drawField(strings.ToLower(strings.TrimSpace(field)), have, randomSpans[i][0], randomSpans[i][1])
	}
	return drawn
}

func drawField(field, have string, low, high int) string {
	const highest = 59
	if field != "random" {
		_, err := fmt.Sscanf(field, "%d:%d", &low, &high)
		low, high = min(low, high), max(low, high)
		if err != nil || low < 0 || high > highest {
			return field
		}
	}
	n, err := strconv.Atoi(have)
	if err == nil && low <= n && n <= high || field == "random" && have != "*" {
		return have
	}
	return strconv.Itoa(low + rand.IntN(high-low+1))
}

// removeJob removes the jobs whose schedule agrees with the fields that are not empty. Any schedule agrees with nil.
func (t *table) removeJob(command, identifier string, schedule []string) outcome {
	agrees := func(have, wanted string) bool {
		return wanted == "" || wanted == have || wanted == "random" && have != "*"
	}
	return removal(t.remove(func(e entry) bool {
		return e.is(command, identifier) && (schedule == nil || slices.EqualFunc(e.schedule, schedule, agrees))
	}))
}

func removal(found bool) outcome {
	if found {
		return removed
	}
	return absent
}

func (t *table) setVariable(name, setting string) (outcome, error) {
	wanted := parseEntry([]string{name + "=" + cmp.Or(setting, `""`) + "\n"})
	if name == "" || wanted.name != name || strings.ContainsAny(setting, "\r\n") {
		return "", errors.New("a cron variable's name must be one word, and its value one line")
	}
	isSet := slices.ContainsFunc(t.entries, func(e entry) bool { return e.name == name })
	differs := slices.ContainsFunc(t.entries, func(e entry) bool { return e.name == name && e.value != wanted.value })
	if isSet && !differs {
		return present, nil
	}
	result := added
	if t.removeVariable(name) == removed {
		result = updated
	}
	t.add(wanted)
	return result, nil
}

func (t *table) removeVariable(name string) outcome {
	return removal(t.remove(func(e entry) bool { return e.kind == variable && e.name == name }))
}
