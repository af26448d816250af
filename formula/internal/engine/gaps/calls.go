package gaps

import (
	"strings"

	"formula/formula/internal/engine/compile"
	"formula/jinja/value"
	"formula/states"
)

// Call is an execution function that a state names: in module.run, in a guard or in a slot.
type Call struct {
	Function string
	Argument string      // the state's argument that names it
	Keywords *value.Dict // those that are known beforehand; may be nil
}

// Calls lists the functions that a state names.
func Calls(env *states.Env, chunk *compile.Chunk) []Call {
	var calls []Call
	if chunk.Module == "module" {
		calls = declaredCalls(env, chunk)
	}
	for _, guard := range []string{"onlyif", "unless"} {
		for _, entry := range value.OneOrMany(chunk.Low.Get(guard)) {
			if keywords, _ := entry.(*value.Dict); keywords.Has("fun") {
				calls = append(calls, Call{keywords.Text("fun"), guard, keywords})
				calls = appendSlots(calls, guard, keywords.Get("args"))
			}
		}
	}
	for key, given := range chunk.Low.All() {
		calls = appendSlots(calls, value.Str(key), given)
	}
	return calls
}

// declaredCalls are those of module.run and its kin, in either form.
func declaredCalls(env *states.Env, chunk *compile.Chunk) (calls []Call) {
	state := states.RegisteredState(chunk.State())
	if state == nil || state.Manages == nil {
		return nil
	}
	managed, _ := state.Manages(chunk.Env(env), chunk.Arguments(state)) // the run reports arguments that do not fit
	for _, function := range managed.Functions {
		call := Call{Function: function, Argument: "name", Keywords: value.NewDict()}
		for _, key := range chunk.Low.Names() {
			if key == function || strings.HasPrefix(key, function+":") {
				call.Argument = key
				call.Keywords.Update(keywordsIn(chunk.Low.Get(key)))
			} else if function == chunk.Name && key != "name" && !compile.IsKeyword(key) {
				call.Keywords.Set(key, chunk.Low.Get(key))
			}
		}
		calls = append(calls, call)
	}
	return calls
}

func keywordsIn(arguments any) *value.Dict {
	keywords := value.NewDict()
	for _, item := range value.OneOrMany(arguments) {
		mapping, _ := item.(*value.Dict)
		keywords.Update(mapping)
	}
	return keywords
}

// appendSlots looks where the runner fills slots: in an argument, the items of a list, and the values of a mapping.
func appendSlots(calls []Call, argument string, given any) []Call {
	appendSlot := func(candidate any) {
		text, _ := candidate.(string)
		expression, isSlot := strings.CutPrefix(text, "__slot__:salt:")
		if !isSlot {
			return
		}
		if function, _, isCall := strings.Cut(expression, "("); isCall {
			calls = append(calls, Call{Function: strings.TrimSpace(function), Argument: argument})
		}
	}
	items := []any{given}
	if list, isList := given.(*value.List); isList {
		items = list.Items
	}
	for _, item := range items {
		appendSlot(item)
		mapping, _ := item.(*value.Dict)
		for _, member := range mapping.All() {
			appendSlot(member)
		}
	}
	return calls
}
