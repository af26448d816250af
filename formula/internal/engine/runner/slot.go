package runner

import (
	"fmt"
	"strings"

	"formula/jinja/merge"
	"formula/jinja/value"
	"formula/states"
)

const slotPrefix = "__slot__:"

// fillSlots replaces each slot among arguments with what its function returns. As in Salt, a slot may be
// an argument, an item of a list, or a value of a mapping that is one of those.
func fillSlots(env *states.Env, arguments *value.Dict) (err error) {
	for key, given := range arguments.All() {
		list, isList := given.(*value.List)
		for i := 0; isList && i < len(list.Items) && err == nil; i++ {
			list.Items[i], err = fillItem(env, list.Items[i])
		}
		if !isList {
			given, err = fillItem(env, given)
			arguments.Set(key, given)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func fillItem(env *states.Env, item any) (any, error) {
	mapping, isMapping := item.(*value.Dict)
	if !isMapping {
		return fill(env, item)
	}
	for key, given := range mapping.All() {
		filled, err := fill(env, given)
		if err != nil {
			return nil, err
		}
		mapping.Set(key, filled)
	}
	return mapping, nil
}

// fill evaluates __slot__:salt:function(arguments).part ~ suffix. Anything else is returned as it is.
func fill(env *states.Env, given any) (any, error) {
	text, _ := given.(string)
	if !strings.HasPrefix(text, slotPrefix) {
		return given, nil
	}
	expression, isCall := strings.CutPrefix(text, slotPrefix+"salt:")
	name, args, rest, wellFormed := parseCall(expression)
	if !isCall || !wellFormed {
		env.Log.Warn("a slot is not of the form __slot__:salt:module.function(...), and is left as text",
			"id", env.Chunk.Text("__id__"))
		return given, nil
	}
	result, err := env.Call(name, args)
	if err != nil {
		return nil, fmt.Errorf("slot: %w", err)
	}
	part, suffix, _ := strings.Cut(rest, "~")
	if _, path, ok := strings.Cut(part, "."); ok {
		result, _ = merge.Traverse(result, strings.TrimSpace(path), ".")
	}
	if text, ok := result.(string); ok {
		return text + strings.TrimSpace(suffix), nil
	}
	return result, nil
}

// parseCall reads name(a, key=b). Every argument is text: quotes and backslashes work as in a shell,
// and other blanks are dropped.
func parseCall(expression string) (name string, args value.Args, rest string, ok bool) {
	name, rest, _ = strings.Cut(expression, "(")
	args.Keywords = value.NewDict()
	for {
		word, stop, after := scanWord(rest, "=,)")
		if stop == '=' {
			key := word
			word, stop, after = scanWord(after, ",)")
			args.Keywords.Set(key, word)
		} else if strings.TrimSpace(rest[:len(rest)-len(after)]) != string(stop) {
			args.Positional = append(args.Positional, word)
		}
		rest = after
		if stop != ',' {
			return strings.TrimSpace(name), args, rest, stop == ')'
		}
	}
}

// scanWord reads up to one of stops that is outside quotes and brackets. The stop is 0 if the text ends first.
func scanWord(text, stops string) (word string, stop byte, rest string) {
	var read []byte
	var quote byte
	depth := 0
	for i := 0; i < len(text); i++ {
		switch c := text[i]; {
		case c == '\\' && i+1 < len(text) && (quote == 0 || text[i+1] == quote || text[i+1] == c):
			i++
			read = append(read, text[i])
		case quote != 0 && c == quote:
			quote = 0
		case quote != 0:
			read = append(read, c)
		case c == '"' || c == '\'':
			quote = c
		case depth == 0 && strings.IndexByte(stops, c) >= 0:
			return string(read), c, text[i+1:]
		case c > ' ':
			depth += strings.Count("([{", string(c)) - strings.Count(")]}", string(c))
			read = append(read, c)
		}
	}
	return "", 0, ""
}
