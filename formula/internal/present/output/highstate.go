package output

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"formula/jinja/value"
)

// margin is where a state's values begin, after their labels.
const margin = "              "

func highstate(data any, o Options) (string, error) {
	hosts, ok := data.(*value.Dict)
	if !ok {
		return value.Str(data), nil
	}
	if _, custom := o.Opts.Get("state_tabular").(string); custom {
		return "", errors.New("state_tabular must be true or false; a format string is not supported")
	}
	var reports []string
	for host, returned := range hosts.All() {
		r := report{Options: o, host: value.Str(host), hostColor: green}
		if !r.add(returned) {
			return nested(data, o)
		}
		reports = append(reports, r.paint(r.hostColor, r.sanitize(r.host)+":"))
		reports = append(reports, r.lines...)
	}
	return strings.Join(reports, "\n"), nil
}

// report is the text for one host.
type report struct {
	Options
	host      string
	hostColor color
	lines     []string
	tally     tally
}

func (r *report) line(c color, text string) { r.lines = append(r.lines, r.paint(c, text)) }

// add reports what a host returned, and says whether that was something that a state run can return.
func (r *report) add(returned any) bool {
	switch returned := returned.(type) {
	case string, int, bool:
		r.hostColor = cyan
		for _, line := range value.SplitLines(r.sanitize(value.Str(returned)), false) {
			r.line(green, "    "+line)
		}
	case *value.List:
		r.hostColor = lightRed
		r.lines = append(r.lines, "    "+r.paint(lightRed, "Data failed to compile:"))
		for _, problem := range returned.Items {
			r.line(lightRed, "----------\n    "+r.sanitize(value.Str(problem)))
		}
	case *value.Dict:
		results, ok := inRunOrder(returned)
		if !ok {
			return false
		}
		if r.Opts.Flag("state_compress_ids") {
			results = compress(results)
		}
		for _, result := range results {
			r.state(result)
		}
		r.summary()
	}
	return true
}

// result is one state's return, with the parts of its key.
type result struct {
	*value.Dict
	module, id, name, function string
	count                      int // of the states that it stands for
}

func (s result) failed() bool    { return s.Get("result") == false }
func (s result) pending() bool   { return s.Get("result") == nil }
func (s result) changed() bool   { return s.Flag("changes") }
func (s result) untouched() bool { return s.Flag("result") && !s.changed() }

func inRunOrder(returned *value.Dict) (results []result, ok bool) {
	for key, v := range returned.All() {
		fields, _ := v.(*value.Dict)
		parts := strings.Split(value.Str(key), "_|-")
		if !fields.Has("result") || len(parts) < 4 {
			return nil, false
		}
		results = append(results, result{
			Dict:     fields,
			module:   parts[0],
			id:       parts[1],
			name:     parts[2],
			function: parts[len(parts)-1],
			count:    1,
		})
	}
	slices.SortStableFunc(results, func(a, b result) int {
		return cmp.Compare(number(a.Get("__run_num__")), number(b.Get("__run_num__")))
	})
	return results, true
}

func number(v any) float64 {
	f, _ := value.AsFloat(v)
	return f
}

func (r *report) state(s result) {
	r.tally.add(s)
	s.id = r.sanitize(s.id)
	s.name = r.sanitize(s.name)
	if s.untouched() && (r.Opts.Flag("state_output_diff") || !r.onByDefault("state_verbose")) {
		return
	}
	c := green
	verdict := "Clean"
	switch {
	case s.failed():
		c = red
		verdict = "Failed"
		r.hostColor = red
	case s.pending():
		c = lightYellow
		verdict = "Differs"
		r.hostColor = lightYellow
	case s.changed():
		c = cyan
		verdict = "Changed"
	}
	mode, byID := strings.CutSuffix(strings.ToLower(r.Opts.Text("state_output")), "_id")
	if byID {
		s.name = s.id
	}
	switch {
	case mode == "terse",
		mode == "mixed" && !s.failed(),
		mode == "changes" && s.untouched(),
		mode == "filter" && r.filtered("terse", s):
		r.terse(s, c, verdict)
	case mode != "filter" || !r.filtered("exclude", s):
		r.full(s, c)
	}
}

// filtered says whether the state's result is among those that terse= or exclude= lists,
// on the command line or as an option.
func (r *report) filtered(kind string, s result) bool {
	listed := r.Opts.Get("state_output_" + kind)
	for _, argument := range value.OneOrMany(r.Opts.Get("arg")) {
		if keywords, _ := argument.(*value.Dict); keywords.Has("__kwarg__") && keywords.Has(kind) {
			listed = keywords.Get(kind)
		}
	}
	joined := strings.Join(value.Strs(value.OneOrMany(listed)), ",")
	verdicts := strings.Split(joined, ",")
	return slices.Contains(verdicts, value.Str(s.Get("result")))
}

func (r *report) showsTimes(s result) bool {
	return r.onByDefault("state_output_profile") && s.Has("start_time")
}

func warnings(s result) string {
	return strings.Join(value.Strs(value.OneOrMany(s.Get("warnings"))), "\n")
}

func (r *report) terse(s result, c color, verdict string) {
	before := ""
	after := " "
	text := ""
	started := value.Str(s.Get("start_time"))
	duration := value.Str(s.Get("duration"))
	if r.Opts.Flag("state_tabular") {
		after = ""
		if r.showsTimes(s) {
			text = fmt.Sprintf("%s [%7s ms] ", started, duration)
		}
		text += fmt.Sprintf("%10s.%-10s %-7s   Name: %s", s.module, s.function, verdict, s.name)
	} else {
		text = fmt.Sprintf(" Name: %s - Function: %s.%s - Result: %s", s.name, s.module, s.function, verdict)
		if r.showsTimes(s) {
			text += fmt.Sprintf(" - Started: %s - Duration: %s ms", started, duration)
		}
	}
	if s.Has("warnings") {
		before = r.paint(lightRed, "Warnings:\n"+r.sanitize(warnings(s)))
		after = cmp.Or(after, "\n")
	}
	r.lines = append(r.lines, before+after+r.paint(c, text))
}

func (r *report) full(s result, c color) {
	field := func(label, text string) {
		r.lines = append(r.lines, "    "+r.paint(c, fmt.Sprintf("%8s: %s", label, text)))
	}
	r.line(c, "----------")
	field("ID", s.id)
	field("Function", s.module+"."+s.function)
	if s.name != s.id {
		field("Name", s.name)
	}
	field("Result", value.Str(s.Get("result")))
	field("Comment", r.sanitize(comment(s)))
	if r.showsTimes(s) {
		duration := s.Text("duration")
		if duration != "" {
			duration += " ms"
		}
		field("Started", value.Str(s.Get("start_time")))
		field("Duration", duration)
	}
	r.line(c, "     Changes:   "+r.changes(s))
	if s.Has("warnings") {
		r.tally.warned++
		lines := wrap(r.sanitize(warnings(s)), 80-len(margin))
		r.lines = append(r.lines, "   "+r.paint(lightRed, " Warnings: "+strings.Join(lines, "\n"+margin)))
	}
}

func comment(s result) string {
	text := strings.ReplaceAll(strings.TrimSpace(value.Str(s.Get("comment"))), "\n", "\n"+margin)
	for key, v := range s.Child("data").All() {
		text += "\n\t\t" + value.Str(key) + ": " + value.Str(v)
	}
	if s.Child("data") == nil {
		for _, item := range value.OneOrMany(s.Get("data")) {
			text += " " + value.Str(item)
		}
	}
	return text
}

func (r *report) changes(s result) string {
	changes := s.Child("changes")
	switch {
	case !s.changed():
		return ""
	case changes == nil:
		return "Invalid Changes data: " + s.Text("changes")
	case changes.Text("out") == "highstate" && changes.Has("ret"): // a step of an orchestration
		if hosts, err := highstate(changes.Get("ret"), r.Options); err == nil {
			return strings.ReplaceAll("\n"+hosts, "\n", "\n"+margin)
		}
	}
	return "\n" + nestedAt(len(margin), s.Get("changes"), Options{Opts: r.Opts, Color: r.Color})
}
