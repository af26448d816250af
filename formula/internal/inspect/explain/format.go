package explain

import (
	"fmt"
	"strings"
	"unicode/utf8"

	"formula/formula/internal/present/location"
	"formula/formula/internal/present/visible"
	"formula/jinja/value"
	"formula/jinja/yaml"
)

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

func (s *section) add(at *location.Place, format string, args ...any) {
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

func listed(heading string, places ...*location.Place) string {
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
		return "|" + indented(strings.TrimRight(text, "\n"))
	}
	inline := dumped(d.value, yaml.Flow)
	if len(inline) <= widestInline && !strings.Contains(inline, "\n") {
		return inline
	}
	var lines []string
	dict, _ := d.value.(*value.Dict)
	for key, member := range dict.All() {
		lines = append(lines, labelled(dumped(key, yaml.Flow)+":", Datum{member}))
	}
	items, _ := value.AsItems(d.value)
	for _, item := range items {
		lines = append(lines, "- "+strings.TrimPrefix(Datum{item}.String(), "\n  "))
	}
	if lines == nil {
		return inline
	}
	return indented(strings.Join(lines, "\n"))
}

func indented(text string) string { return "\n  " + strings.ReplaceAll(text, "\n", "\n  ") }

func labelled(label string, d Datum) string {
	text := d.String()
	if strings.HasPrefix(text, "\n") {
		return label + text
	}
	return label + " " + text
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
	heading := visible.Block(labelled("pillar "+visible.Line(k.Key)+":", k.Value))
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
		included.add(reason.At, "%s", visible.Line(reason.String()))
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
		s.add(link.At, "%s (%s)", visible.Line(strings.TrimPrefix(link.Module+": ", "id: ")+link.ID), note)
	}
	return s.under(heading)
}

func (r Reason) String() string {
	switch r.By {
	case byInclude:
		return r.SLS + " is included by " + r.From
	case byTop:
		return r.SLS + " is given to '" + r.From + "' by the top file"
	case byCommand:
		return r.SLS + " is asked for by the command"
	}
	return r.SLS + " is given by master_tops"
}
