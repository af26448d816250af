package explain

import (
	"encoding/json"
	"fmt"
	"strings"
	"unicode/utf8"

	"formula/formula/internal/visible"
	"formula/jinja/value"
	"formula/jinja/yaml"
)

// JSON writes the answer for programs.
func (a *Answer) JSON() (string, error) {
	text, err := json.MarshalIndent(a, "", "  ")
	return string(text) + "\n", err
}

// Text writes the answer for people.
func (a *Answer) Text() string {
	var parts []string
	if a.Pillar != nil {
		parts = append(parts, a.Pillar.text())
	}
	for i := range a.States {
		parts = append(parts, a.States[i].text())
	}
	return strings.Join(parts, "\n")
}

// section is a heading over rows, each a place and what is there.
type section struct{ rows [][2]string }

func (s *section) add(at *Place, format string, args ...any) {
	s.rows = append(s.rows, [2]string{visible.Line(at.String()), visible.Block(fmt.Sprintf(format, args...))})
}

func (s *section) under(heading string) string {
	if len(s.rows) == 0 {
		return ""
	}
	width := 0
	for _, row := range s.rows {
		width = max(width, utf8.RuneCountInString(row[0]))
	}
	var text strings.Builder
	text.WriteString("  " + heading + "\n")
	for _, row := range s.rows {
		place := row[0]
		for line := range strings.SplitSeq(row[1], "\n") {
			text.WriteString(strings.TrimRight(fmt.Sprintf("    %-*s%s", width+min(width, 2), place, line), " ") + "\n")
			place = ""
		}
	}
	return text.String()
}

func listed(heading string, places ...*Place) string {
	var s section
	for _, at := range places {
		s.add(at, "")
	}
	return s.under(heading)
}

// widestInline is the longest value that is shown on one line.
const widestInline = 72

// String is the value as YAML: on one line, or else as a block that starts on the next.
func (d Datum) String() string {
	if text, ok := value.AsText(d.value); ok && strings.Contains(text, "\n") {
		return "|\n  " + strings.ReplaceAll(strings.TrimRight(text, "\n"), "\n", "\n  ")
	}
	inline := dumped(d.value, yaml.Flow)
	if block := dumped(d.value, yaml.Block); len(inline) > widestInline && block != inline {
		return "\n  " + strings.ReplaceAll(block, "\n", "\n  ")
	}
	return inline
}

func dumped(v any, layout yaml.Layout) string {
	text, err := yaml.Dump(v, yaml.DumpOptions{Flow: layout, Width: -1, Unsorted: true})
	if err != nil {
		return value.Repr(v)
	}
	return strings.TrimSuffix(strings.TrimSpace(text), "\n...")
}

func (k *PillarKey) text() string {
	var set section
	k.addSettings(&set, "")
	read := listed("read by", k.ReadBy...) + listed("written out whole by", k.DumpedBy...)
	if read == "" {
		read = "  no template read it\n"
	}
	heading := strings.Replace("pillar "+visible.Line(k.Key)+": "+visible.Block(k.Value.String()), ": \n", ":\n", 1)
	return heading + "\n" + set.under("set by, in order") + read
}

// addSettings puts under each setting those of the keys that it refers to.
func (k *PillarKey) addSettings(s *section, indent string) {
	for _, setting := range k.Set {
		written := "(a mapping)"
		if setting.Value != nil {
			written = strings.TrimPrefix(setting.Value.String(), "\n")
		}
		if indent != "" {
			written = indent + visible.Line(k.Key) + ": " + written
		}
		s.add(setting.At, "%s", written)
		for _, target := range setting.References {
			target.addSettings(s, indent+"  ")
		}
	}
}

func (s *State) text() string {
	var included, arguments section
	for _, reason := range s.Included {
		included.add(reason.At, "%s", visible.Line(reason.SLS+" is "+reason.By))
	}
	for _, argument := range s.Arguments {
		arguments.add(argument.At, "%s: %s", visible.Line(argument.Name), argument.Value)
	}
	heading := fmt.Sprintf("state %s (%s)", s.ID, s.Function)
	if s.Source != "" {
		heading += ", from " + s.Source
	}
	return visible.Line(heading) + "\n" + listed("declared at", s.Declared) + listed("extended at", s.Extended...) +
		included.under("in the run because") + arguments.under("arguments") +
		linked("waits for", s.WaitsFor) + linked("triggers", s.Triggers) + linked("needed by", s.NeededBy)
}

func linked(heading string, links []Link) string {
	var s section
	for _, link := range links {
		note := link.Requisite
		if link.Missing {
			note += ", and there is no such state"
		}
		s.add(link.At, "%s (%s)", visible.Line(link.State), note)
	}
	return s.under(heading)
}
