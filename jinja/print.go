package jinja

import (
	"strings"

	"formula/jinja/internal/ops"
	"formula/jinja/value"
)

// print writes a value. Text that a macro just returned keeps its source lines, even through a filter such as indent.
func (f *frame) print(v any) {
	if _, isMarkup := v.(value.Markup); f.autoescape && !isMarkup {
		v = ops.Escape(value.Printed(v))
	}
	text := value.Printed(v)
	from := mark{template: f.template, line: f.line}
	if _, isDict := v.(*value.Dict); isDict && strings.Contains(text, "Undefined") {
		refuseUndefined(v, &value.Walk{})
	}
	if f.captured == nil && f.assigned != nil {
		from.nested = f.assigned[text]
	}
	if captured := f.captured; captured != nil && captured.mapped {
		if strings.Count(text, "\n") == strings.Count(captured.String(), "\n") {
			from.nested = captured
		}
	}
	if f.Tracer != nil {
		f.notePasted(v, from.nested)
	}
	f.out.write(text, from)
}

// refuseUndefined aborts on a strict Undefined among a printed dict's values, as Salt does. It lets one in a list pass.
func refuseUndefined(v any, walk *value.Walk) {
	check(value.Defined(v))
	if dict, ok := v.(*value.Dict); ok {
		walk.Enter(dict.Len())
		for _, item := range dict.Unwatched().All() {
			refuseUndefined(item, walk)
		}
		walk.Leave()
	}
}
