package pip

import (
	"fmt"
	"slices"
	"strings"

	"formula/jinja/value"
	"formula/states"
	"formula/states/host"
	"formula/states/weburl"
)

// planFiles is for requirements files and editable projects. Only pip can tell whether the first are installed.
func (a *installedArgs) planFiles(env *states.Env) states.Plan {
	editables, _ := a.editables(env) // an earlier state may be about to make the environment
	var intents []string
	if value.Truth(a.Requirements) {
		intents = append(intents, fmt.Sprintf("Requirements file '%s' will be processed.", value.Str(a.Requirements)))
	}
	isMissing := func(given string) bool { return a.isForced() || a.Upgrade || !a.hasEditable(env, editables, given) }
	if slices.ContainsFunc(listOf(a.Editable), isMissing) {
		intents = append(intents, "Package will be installed in editable mode from "+a.editableText()+".")
	}
	if intents == nil {
		return states.Settled(alreadyEditable, a.editableText())
	}
	return states.Predict(strings.Join(intents, " "), nil, func(w host.Writer) (states.Result, error) {
		isChanged, err := a.installFiles(env, w, editables)
		if err != nil {
			return states.Result{}, fmt.Errorf("Unable to install '%s'. %w", a.Name, err)
		}
		return a.reportFiles(isChanged), nil
	})
}

const alreadyEditable = "Package was already installed in editable mode from %s."

func (a *installedArgs) editableText() string { return weburl.RedactAll(value.Str(a.Editable)) }

// installFiles says whether anything changed. pip's word is not enough: it installs an editable project, and all that
// goes into a target, anew each time.
func (a *installedArgs) installFiles(env *states.Env, w host.Writer, editables distributions) (bool, error) {
	before := a.fingerprint(env, editables)
	installed, err := a.installAll(env, w, nil)
	isNews := func(word string) bool { return a.Target == "" && !editables.has(word) }
	switch {
	case err != nil || len(installed) == 0:
		return false, err
	case a.isForced() || slices.ContainsFunc(installed, isNews):
		return true, nil
	}
	editables, err = a.editables(env)
	return !slices.Equal(before, a.fingerprint(env, editables)), err
}

// has takes a word of pip's report: NAME-VERSION, or from an old pip only the name.
func (all distributions) has(word string) bool {
	return slices.ContainsFunc(all, func(d distribution) bool {
		return canonical(word) == canonical(d.Name+"-"+d.Version) || canonical(word) == canonical(d.Name)
	})
}

// fingerprint is the versions in the target, or else the folder, commit and metadata of each editable package.
func (a *installedArgs) fingerprint(env *states.Env, editables distributions) (lines []string) {
	if a.Target != "" {
		lines = a.targetRecords(env)
	} else if len(editables) > 0 {
		lines, _ = a.Freeze(env) // if it fails both times, the metadata still tell
	}
	for _, d := range editables {
		for _, file := range d.metadata(env.Host) {
			content, _ := env.Host.ReadFile(file)
			lines = append(lines, file, string(content))
		}
	}
	return lines
}

func (a *installedArgs) reportFiles(isChanged bool) states.Result {
	changes := value.NewDict()
	var comments []string
	switch {
	case !value.Truth(a.Requirements):
	case isChanged:
		changes.Set("requirements", true)
		comments = append(comments, "Successfully processed requirements file "+value.Str(a.Requirements)+".")
	default:
		comments = append(comments, "Requirements were already installed.")
	}
	switch {
	case !value.Truth(a.Editable):
	case isChanged:
		changes.Set("editable", true)
		comments = append(comments, "Package successfully installed from VCS checkout "+a.editableText()+".")
	default:
		comments = append(comments, fmt.Sprintf(alreadyEditable, a.editableText()))
	}
	return states.Changed(changes, "%s", strings.Join(comments, " "))
}
