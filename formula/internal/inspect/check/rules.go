package check

import (
	"fmt"
	"slices"

	"formula/jinja/diag"
)

// Severity says whether a finding fails the check.
type Severity string

// The severities, spelled as SARIF and GitHub spell them.
const (
	Error   Severity = "error"
	Warning Severity = "warning"
)

// Rule is a kind of finding. Users' comments and settings hold its name, so that never changes.
type Rule struct {
	Name     string
	Severity Severity
	Summary  string
}

var (
	renderError = &Rule{"render-error", Error,
		"A pillar file, an SLS or a file template does not render."}
	compileError = &Rule{"compile-error", Error,
		"An SLS is not well formed, or names an SLS or ID that does not exist."}
	unknownState = &Rule{"unknown-state", Error,
		"Neither formula, Salt nor the file roots have the state function."}
	missingArgument = &Rule{"missing-argument", Error,
		"A state lacks an argument that it needs."}
	unknownArgument = &Rule{"unknown-argument", Error,
		"An argument is a near miss of a real one, or the state refuses it."}
	invalidArgument = &Rule{"invalid-argument", Error,
		"A state cannot use the value of an argument."}
	missingRequisite = &Rule{"missing-requisite", Error,
		"A requisite names no state."}
	requisiteCycle = &Rule{"requisite-cycle", Error,
		"States wait for one another."}
	missingSource = &Rule{"missing-source", Error,
		"A salt:// source does not exist."}
	unsupportedState = &Rule{"unsupported-state", Error,
		"A state needs something that Salt has and formula lacks."}
	unknownFunction = &Rule{"unknown-function", Error,
		"module.run, a guard or a slot names a function that nothing has."}
	removedAPI = &Rule{"removed-api", Error,
		"A Kubernetes object has an API version that the release has dropped."}
	refusedManifest = &Rule{"refused-manifest", Error,
		"A Kubernetes manifest does not parse, or the API server refuses it."}

	// mayBeUnsupported is unsupportedState where it refuses no run, as under with_salt or allow_missing.
	mayBeUnsupported = &Rule{unsupportedState.Name, Warning, unsupportedState.Summary}
	unloadedModule   = &Rule{"unloaded-module", Warning,
		"A module of the site's own does not load on this machine."}
	pathConflict = &Rule{"path-conflict", Warning,
		"Two states manage one path differently."}
	unguardedCommand = &Rule{"unguarded-command", Warning,
		"A command has no guard, so it runs and reports a change every time."}
	idleWait = &Rule{"idle-wait", Warning,
		"A cmd.wait or module.wait watches nothing, so it never runs."}
	duplicateArgument = &Rule{"duplicate-argument", Warning,
		"An argument is given twice, and only the last counts."}
	unreadPillar = &Rule{"unread-pillar", Warning,
		"Nothing read a pillar key."}
	unresolvedReference = &Rule{"unresolved-reference", Warning,
		"A pillar value holds a reclass reference that nothing resolves."}
	yamlSurprise = &Rule{"yaml-surprise", Warning,
		"YAML turns unquoted text into another value, as with 1.10 or no."}
	pastedMapping = &Rule{"pasted-mapping", Warning,
		"A mapping is printed into YAML or JSON without |yaml or |json."}
	invalidOutput = &Rule{"invalid-output", Warning,
		"A rendered .yml, .yaml or .json file does not parse."}
	deprecatedAPI = &Rule{"deprecated-api", Warning,
		"A Kubernetes object has an API version that the release deprecates."}
)

// Rules lists every rule, errors first.
func Rules() []*Rule {
	return []*Rule{
		renderError, compileError, unknownState, missingArgument, unknownArgument, invalidArgument,
		missingRequisite, requisiteCycle, missingSource, unsupportedState, unknownFunction, removedAPI, refusedManifest,
		unloadedModule, pathConflict, unguardedCommand, idleWait, duplicateArgument, unreadPillar,
		unresolvedReference, yamlSurprise, pastedMapping, invalidOutput, deprecatedAPI,
	}
}

// RuleNames lists the names of the rules.
func RuleNames() (names []string) {
	for _, rule := range Rules() {
		names = append(names, rule.Name)
	}
	return names
}

func knownRule(name string) error {
	if slices.Contains(RuleNames(), name) {
		return nil
	}
	return fmt.Errorf("check has no rule '%s'%s", name, diag.DidYouMean(name, RuleNames()))
}
