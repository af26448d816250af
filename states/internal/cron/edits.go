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
	if e.kind != timed && e.kind != special {
		return false
	} else if e.identifier == "" {
		return e.command == command
	}
	return e.identifier == identifier
}

// setJob moves a job that it changes to the end of its kind, as Salt does. A nil comment keeps the one there is.
func (t *table) setJob(job entry) (outcome, error) {
	if strings.ContainsAny(job.command+job.identifier, "\r\n") {
		return "", errors.New("a cron job's command and identifier must each be on one line")
	}
	var old entry
	at := slices.IndexFunc(t.entries, func(e entry) bool { return e.is(job.command, job.identifier) })
	if at >= 0 {
		old = t.entries[at]
	}
	job.comment, job.schedule = cmp.Or(job.comment, old.comment), drawSchedule(job.schedule, old.schedule)
	wanted := job.rendered()
	if !slices.Equal(wanted.schedule, job.schedule) || wanted.command == "" {
		return "", fmt.Errorf("'%s' with this command is not a cron job", strings.Join(job.schedule, " "))
	}
	if at < 0 {
		t.add(wanted)
		return added, nil
	} else if old.rendered().text == wanted.rendered().text {
		return present, nil
	}
	t.entries = slices.Delete(t.entries, at, at+1)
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
		field, have := strings.ToLower(strings.TrimSpace(field)), "*"
		if len(current) == len(wanted) {
			have = current[i]
		}
		low, high := randomSpans[i][0], randomSpans[i][1]
		if field != "random" {
			if _, err := fmt.Sscanf(field, "%d:%d", &low, &high); err != nil || min(low, high) < 0 || max(low, high) > randomSpans[0][1] {
				drawn[i] = field
				continue
			}
			low, high = min(low, high), max(low, high)
		}
		if n, err := strconv.Atoi(have); err == nil && low <= n && n <= high || field == "random" && have != "*" {
			drawn[i] = have
		} else {
			drawn[i] = strconv.Itoa(low + rand.IntN(high-low+1))
		}
	}
	return drawn
}

// removeJob removes a job of that kind whose schedule agrees with the fields that are not empty.
func (t *table) removeJob(command, identifier string, schedule []string) outcome {
	return removal(t.removeFirst(func(e entry) bool {
		return e.is(command, identifier) && slices.EqualFunc(e.schedule, schedule, func(have, wanted string) bool {
			return wanted == "" || wanted == have || wanted == "random" && have != "*"
		})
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
	if wanted.name != name || strings.ContainsAny(setting, "\r\n") {
		return "", errors.New("a cron variable's name must be one word, and its value one line")
	}
	if slices.ContainsFunc(t.entries, func(e entry) bool { return e.name == name && e.value == wanted.value }) {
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
	return removal(t.removeFirst(func(e entry) bool { return e.kind == variable && e.name == name }))
}
