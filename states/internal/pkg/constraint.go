package pkg

import (
	"slices"
	"strings"

	"formula/jinja/pyre"
)

// matcher tests versions against what a state asks for: "1.2-1", "1.2*", ">=1.2" or ">=1.2,<2,!=1.5".
type matcher struct {
	compare      func(a, b string) int
	ignoreEpoch  *bool // nil: ignore it when an exact version is asked for without one
	allowUpdates bool  // an exact version is a minimum
}

func (m matcher) anyMeets(versions []string, wanted string) bool {
	return slices.ContainsFunc(versions, func(version string) bool { return m.meets(version, wanted) })
}

func (m matcher) meets(version, wanted string) bool {
	if strings.TrimSpace(wanted) == "" {
		return true
	}
	for condition := range strings.SplitSeq(wanted, ",") {
		operator, bound := splitCondition(condition)
		if m.allowUpdates && operator == "=" && condition == wanted {
			operator = ">="
		}
		if !m.holds(version, operator, bound) {
			return false
		}
	}
	return true
}

func splitCondition(condition string) (operator, bound string) {
	condition = strings.TrimSpace(condition)
	bound = strings.TrimLeft(condition, "<>=!")
	operator = strings.TrimSuffix(condition, bound)
	if operator == "" || operator == "==" {
		operator = "="
	}
	return operator, strings.TrimSpace(bound)
}

func (m matcher) holds(version, operator, bound string) bool {
	if operator == "=" && pyre.Glob(bound, version) {
		return true
	}
	ignoreEpoch := !strings.ContainsAny(operator, "<>") && !strings.Contains(bound, ":")
	if m.ignoreEpoch != nil {
		ignoreEpoch = *m.ignoreEpoch
	}
	if ignoreEpoch {
		version = withoutEpoch(version)
		bound = withoutEpoch(bound)
	}
	order := m.compare(version, bound)
	switch {
	case operator == "!=":
		return order != 0
	case order < 0:
		return strings.Contains(operator, "<")
	case order > 0:
		return strings.Contains(operator, ">")
	}
	return strings.Contains(operator, "=")
}

// isRange says whether wanted is a comparison, which a package manager cannot be given as it is.
func isRange(wanted string) bool { return strings.ContainsAny(wanted, "<>!,") }
