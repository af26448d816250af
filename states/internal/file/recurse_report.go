package file

import (
	"strings"

	"formula/jinja/value"
	"formula/states"
)

// treeReport gathers the results of the steps.
type treeReport struct {
	root     string
	status   states.Status
	comments []string
	changes  *value.Dict
}

func newTreeReport(root string) *treeReport { return &treeReport{root: root, changes: value.NewDict()} }

// add takes the outcome for a path, or for "" that of the cleaning.
func (t *treeReport) add(path string, result states.Result, err error) {
	if err != nil {
		result.Status = states.Failed
		result.Comment = err.Error()
	}
	if result.Status == states.Failed || t.status == states.Succeeded {
		t.status = result.Status
	}
	if path == "" {
		t.changes.Update(joined(result.Changes))
		path = "removed"
	} else if result.Changes.Len() > 0 {
		t.changes.Set(path, result.Changes)
	}
	if result.Status != states.Succeeded && result.Comment != "" {
		t.comments = append(t.comments, "#### "+path+" ####\n"+result.Comment)
	}
}

func (t *treeReport) result() states.Result {
	comment := strings.TrimSpace(strings.Join(t.comments, "\n\n"))
	result := states.Result{Status: t.status, Changes: t.changes, Comment: comment}
	if t.changes.Len() == 0 && t.status == states.Succeeded {
		result.Comment = "The directory " + t.root + " is in the correct state"
	} else if result.Comment == "" {
		result.Comment = "Recursively updated " + t.root
	}
	return result
}
