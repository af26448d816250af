package compile

import (
	"strings"

	"formula/jinja/value"
)

// The requisites that a chunk may carry. Prerequired is the other end of a prereq.
const (
	Require      = "require"
	RequireAny   = "require_any"
	Watch        = "watch"
	WatchAny     = "watch_any"
	Prereq       = "prereq"
	Prerequired  = "prerequired"
	OnFail       = "onfail"
	OnFailAny    = "onfail_any"
	OnFailAll    = "onfail_all"
	OnChanges    = "onchanges"
	OnChangesAny = "onchanges_any"
	Listen       = "listen"
	ListenIn     = "listen_in"
	Use          = "use"

	useIn    = "use_in"
	prereqIn = "prereq_in"
)

// A requisite names its target by one of these, or by a state module.
const (
	byID  = "id"
	bySLS = "sls"
)

// isRequisite says whether extend adds to the argument, where it would replace another.
func isRequisite(key string) bool {
	switch key {
	case Require, RequireAny, Watch, WatchAny, Prereq, Prerequired, OnFail, OnFailAny, OnFailAll, OnChanges,
		OnChangesAny, Listen:
		return true
	}
	return false
}

// isInverted says whether the argument adds to other states when a tree is compiled.
func isInverted(key string) bool {
	switch key {
	case "require_in", "watch_in", "onfail_in", "onchanges_in", Use, useIn, Prereq, prereqIn:
		return true
	}
	return false
}

// isLendable says whether use copies the argument.
func isLendable(key string) bool {
	switch key {
	case "name", "names", Require, Watch, OnFail, OnChanges, "onfail_stop":
		return false
	}
	return !isInverted(key)
}

// IsKeyword says whether the argument is for the compiler or the runner, and so is legal on every state.
func IsKeyword(key string) bool {
	switch key {
	case "state", "fun", "sfun", "order", "name_order", "saltenv", ListenIn, "onfail_stop", "failhard", "parallel",
		"retry", "fire_event",
		"onlyif", "unless", "creates", "check_cmd", "cmd_opts_exclude", "runas", "runas_password", "umask",
		"reload_modules", "force_reload_modules", "reload_grains", "reload_pillar",
		"__id__", "__changed__", slsKey, envKey, "__orchestration_jid__":
		return true
	}
	return isRequisite(key) || isInverted(key) || strings.HasPrefix(key, "__pub_")
}

// DisabledRequisites returns the requisites that the configuration switches off.
func DisabledRequisites(opts *value.Dict) []string {
	return value.Strs(value.OneOrMany(opts.Get("disabled_requisites")))
}
