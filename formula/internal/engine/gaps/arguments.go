package gaps

import (
	"cmp"
	"iter"
	"slices"
	"strings"

	"formula/jinja/bind"
	"formula/jinja/value"
	"formula/states"
)

// What Salt has of each kind, beyond what formula has.
var (
	lackingSchemes     = []string{"ftp", "s3", "swift"}
	lackingEngines     = []string{"cheetah", "genshi", "mako", "wempy"}
	lackingSerializers = []string{"msgpack", "plist", "yamlex"}
)

// sourceArguments are those through which Salt's states fetch a file.
var sourceArguments = []string{"source", "sources", "source_hash", "source_hash_sig", "signature", "key_url"}

// fetchesName lists the states whose name is a source.
var fetchesName = []string{"cmd.script", "cmd.wait_script", "cron.file", "file.cached"}

// InArguments yields each argument that Salt would act on and a state of formula's cannot, with what is lacking.
func InArguments(state *states.State, arguments *value.Dict) iter.Seq2[string, string] {
	return func(yield func(argument, what string) bool) {
		if states.RegisteredState(state.Name) != state {
			return // a site's own state reads its arguments as it likes
		}
		for argument, what := range unsupported(state.Name, state.Signature, arguments) {
			if !yield(argument, what) {
				return
			}
		}
		for _, argument := range arguments.Names() {
			what := cmp.Or(lackingValue(state.Name, argument, arguments), lackingChoice(state, argument, arguments))
			if what != "" && !yield(argument, what) {
				return
			}
		}
	}
}

// unsupported yields the arguments of type bind.Unsupported that are given, and not at their default.
func unsupported(owner string, describe func() *bind.Signature, given *value.Dict) iter.Seq2[string, string] {
	return func(yield func(argument, what string) bool) {
		if describe == nil {
			return
		}
		signature := describe()
		for i := range signature.Parameters {
			name := signature.Parameters[i].Name
			if !signature.Parameters[i].Unsupported || !given.Has(name) || signature.Fit(name, given.Get(name)) == nil {
				continue
			}
			if !yield(name, "the argument '"+name+"' of "+owner) {
				return
			}
		}
	}
}

// lackingValue names the template engine, the serializer or the kind of source that an argument asks for,
// if formula lacks it.
func lackingValue(state, argument string, arguments *value.Dict) string {
	if argument == "template" && slices.Contains(lackingEngines, arguments.Text(argument)) {
		return "the template engine " + arguments.Text(argument)
	}
	isFormat := state == "file.serialize" && (argument == "serializer" || argument == "formatter")
	if isFormat && slices.Contains(lackingSerializers, strings.ToLower(arguments.Text(argument))) {
		return "the serializer " + strings.ToLower(arguments.Text(argument))
	}
	if !slices.Contains(sourceArguments, argument) && (argument != "name" || !slices.Contains(fetchesName, state)) {
		return ""
	}
	for _, url := range textsIn(arguments.Get(argument)) {
		scheme, _, isURL := strings.Cut(url, "://")
		if isURL && slices.Contains(lackingSchemes, strings.ToLower(scheme)) {
			return "a source at " + strings.ToLower(scheme) + "://"
		}
	}
	return ""
}

// lackingChoice names an argument that formula has, if it is set to a choice that only Salt has.
func lackingChoice(state *states.State, argument string, arguments *value.Dict) string {
	if state.Lacks == nil {
		return ""
	}
	if choice := state.Lacks(argument, arguments); choice != "" {
		return "'" + argument + ": " + choice + "' in " + state.Name
	}
	return ""
}

// textsIn lists a source argument's URLs, which may be items of a list, and keys or values of a mapping in it.
func textsIn(given any) (texts []string) {
	for _, item := range value.OneOrMany(given) {
		if text, ok := item.(string); ok {
			texts = append(texts, text)
		}
		entry, _ := item.(*value.Dict)
		for key, member := range entry.All() {
			texts = append(texts, value.Str(key), value.Str(member))
		}
	}
	return texts
}
