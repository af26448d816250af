package ifupdown

import (
	"errors"
	"strings"

	"formula/jinja/value"
	"formula/states"
	"formula/states/host"
	"formula/states/internal/shared/textfile"
	"formula/states/textdiff"
)

// edit is new text for a file.
type edit struct {
	file *textfile.File
	text string
}

type edits []edit

// with adds an edit, unless it would change nothing.
func (e edits) with(file *textfile.File, text string) edits {
	if !file.Differs(text) {
		return e
	}
	return append(e, edit{file, text})
}

func (e edits) save(w host.Writer, attributes host.Attributes) error {
	for _, each := range e {
		if err := each.file.SaveWith(w, each.text, attributes); err != nil {
			return err
		}
	}
	return nil
}

func (e edits) revert(w host.Writer) (err error) {
	for _, each := range e {
		if each.file.Exists() {
			err = errors.Join(err, w.WriteFile(each.file.Path, each.file.Content(), host.Attributes{}))
		} else {
			err = errors.Join(err, w.RemoveAll(each.file.Path))
		}
	}
	return err
}

// spacedDiff is a diff as Salt's network states show it, with an empty line after each. It hides wireless keys.
func spacedDiff(old, wanted string) string {
	lines := textfile.Lines(textdiff.Unified(old, wanted, "", ""))
	for i, line := range lines {
		if start, _, isKey := strings.Cut(line, "wpa-psk "); isKey {
			lines[i] = start + "wpa-psk <hidden>\n"
		}
		if i > 1 && i < len(lines)-1 && !strings.HasPrefix(line, "@@") {
			lines[i] += "\n"
		}
	}
	return strings.Join(lines, "")
}

// warn adds warnings to a plan's result, whether or not it is applied.
func warn(plan states.Plan, warnings ...string) states.Plan {
	if len(warnings) == 0 {
		return plan
	}
	plan.Extra = value.NewDict("warnings", value.ListOf(warnings))
	if apply := plan.Apply; apply != nil {
		plan.Apply = func(w host.Writer) (states.Result, error) {
			result, err := apply(w)
			result.Extra = plan.Extra
			return result, err
		}
	}
	return plan
}
