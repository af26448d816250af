package suiterun

import (
	"cmp"
	"errors"
	"slices"
	"strings"

	"formula/formula/internal/problem"
	"formula/jinja/diag"
)

// Finding is one thing that is wrong with a suite. Its paths start from the checkout.
type Finding struct {
	At      diag.Position
	Message string
	Warning bool

	missingFormula string // the first part of the name of an SLS, a template or a source that is not there
	// Same is set on findings of several suites that are one fault, though their files and wording differ.
	Same string
}

// fault is the finding without the imports that led to it, since a broken map.jinja is one fault however many
// files import it.
func (f Finding) fault() Finding {
	if f.Same != "" {
		return Finding{Same: f.Same}
	}
	f.Message, _, _ = strings.Cut(f.Message, "\n  from ")
	return f
}

// Failed says whether anything worse than a warning was found.
func (r *Result) Failed() bool {
	return slices.ContainsFunc(r.Findings, func(f Finding) bool { return !f.Warning })
}

// fail adds each fault in err, if any.
func (t *trial) fail(err error) { t.note(err, t.suite.At, false) }

// note adds each fault in err, at its own position or else at fallback.
func (t *trial) note(err error, fallback diag.Position, warning bool) {
	for _, fault := range problem.Split(err) {
		finding := Finding{At: cmp.Or(fallback, t.suite.At), Message: fault.Error(), Warning: warning}
		if fault.Kind != problem.MissingRequisite {
			finding.missingFormula = fault.Name[:strings.IndexAny(fault.Name+".", "./")]
		}
		if located := firstLocated(fault); located != nil {
			finding.At = located.Position
			finding.Message = strings.TrimPrefix(located.Error(), located.String()+": ")
		}
		shorten := strings.NewReplacer(append(slices.Clone(t.shown), t.set.Dir+"/", "")...)
		finding.At.File = shorten.Replace(finding.At.File)
		finding.Message = strings.TrimRight(shorten.Replace(finding.Message), "\n")
		if !slices.ContainsFunc(t.Findings, func(f Finding) bool { return f.fault() == finding.fault() }) {
			t.Findings = append(t.Findings, finding)
		}
	}
}

func firstLocated(err error) *diag.Error {
	for {
		located, ok := errors.AsType[*diag.Error](err)
		if !ok || located.File != "" {
			return located
		}
		err = located.Err
	}
}
