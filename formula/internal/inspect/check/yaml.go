package check

import (
	"path"
	"slices"
	"strings"

	"formula/formula/internal/engine"
	"formula/formula/internal/engine/compile"
	"formula/formula/internal/inspect"
	"formula/formula/internal/problem"
	"formula/formula/internal/trace"
	"formula/jinja"
	"formula/jinja/bind"
	"formula/jinja/diag"
	"formula/jinja/json"
	"formula/jinja/value"
	"formula/jinja/yaml"
	"formula/states"
)

func (c *checker) checkYAML() {
	for _, chunk := range c.Chunks {
		if inspect.HidesContent(chunk) {
			for _, argument := range []string{"contents", "content", "text", "repl", "value"} {
				c.hidden[chunk.Low.Origin(argument)] = true
			}
		}
	}
	scalars := map[string][]yaml.Scalar{} // every SLS of a formula loads the same defaults
	rendered := map[string]bool{}
	for _, text := range c.Log.YAML {
		c.checkPasted(text)
		rendered[text.Position(1).File] = true
		if _, known := scalars[text.String()]; !known {
			scalars[text.String()] = c.withoutHabit(slices.DeleteFunc(yaml.TypedScalars(text.String()),
				func(s yaml.Scalar) bool { return !surprises(s) }))
		}
		for _, scalar := range scalars[text.String()] {
			c.reportSurprise(scalar, text.Position(scalar.Line))
		}
	}
	c.Log.EachKey(func(key *trace.Key) {
		for _, setting := range key.History {
			if file := setting.At.File; !rendered[file] && (path.Ext(file) == ".yml" || path.Ext(file) == ".yaml") {
				rendered[file] = true
				c.checkClass(file)
			}
		}
	})
}

// checkClass looks at a file of reclass, which no renderer reads, and in which 0644 is octal.
func (c *checker) checkClass(file string) {
	var found []yaml.Scalar
	for _, scalar := range yaml.TypedScalars(strings.Join(c.Lines(file), "\n")) {
		inSLS := scalar.Value
		scalar.Value, _ = yaml.Load(scalar.Text, yaml.LoadOptions{Plain: true})
		if _, isText := scalar.Value.(string); !isText &&
			(surprises(scalar) || value.Repr(scalar.Value) != value.Repr(inSLS)) {
			found = append(found, scalar)
		}
	}
	for _, scalar := range c.withoutHabit(found) {
		c.reportSurprise(scalar, diag.Position{File: file, Line: scalar.Line})
	}
}

// habit is how many of yes, no, on and off in one file show that its author writes booleans so.
const habit = 4

// withoutHabit keeps, of a file's many such booleans, only those that reach a rendered file as True or False.
func (c *checker) withoutHabit(scalars []yaml.Scalar) []yaml.Scalar {
	isSwitch := func(s yaml.Scalar) bool { return !s.IsKey && (s.Value == true || s.Value == false) }
	if len(scalars)-len(slices.DeleteFunc(slices.Clone(scalars), isSwitch)) < habit {
		return scalars
	}
	return slices.DeleteFunc(scalars, func(s yaml.Scalar) bool { return isSwitch(s) && !c.isPrinted(s) })
}

var printedBoolean = lazyRegexp(`(\w+)[ \t=:"']+(True|False)\b`)

// isPrinted looks for the last word of a scalar's key, followed by its value, in the rendered files.
func (c *checker) isPrinted(s yaml.Scalar) bool {
	if c.printed == nil {
		c.printed = vocabulary{}
		for _, rendered := range c.Rendered {
			for _, file := range rendered.Files {
				for _, match := range printedBoolean().FindAllSubmatch(file.Content, -1) {
					c.printed[string(match[1])+" "+string(match[2])] = true
				}
			}
		}
	}
	key := words(s.Key)
	return len(key) > 0 && c.printed[key[len(key)-1]+" "+value.Str(s.Value)]
}

// textArguments are those in which a yes or a no is more likely a word.
var textArguments = strings.Fields("name names contents content text repl value user group target password")

// noteSwitches remembers the arguments in which a yes or a no is meant as a boolean.
// Extra ones are a template's, which is anyone's guess.
func (c *checker) noteSwitches(chunk *compile.Chunk, signature *bind.Signature) {
	for _, name := range chunk.Low.Names() {
		isOwn := signature == nil || signature.Has(name) || compile.IsKeyword(name)
		if _, isBool := chunk.Low.Get(name).(bool); isBool && isOwn && !slices.Contains(textArguments, name) {
			c.switches[chunk.Low.Origin(name)] = append(c.switches[chunk.Low.Origin(name)], name)
		}
	}
}

func (c *checker) reportSurprise(s yaml.Scalar, at diag.Position) {
	switch p := (place{at: at, subject: s.Key}); {
	case at.File == "", slices.Contains(c.switches[at], s.Key):
	case c.Mask(s.Text) != s.Text || !c.ShowHidden && c.hidden[at]:
		c.report(yamlSurprise, p, "YAML reads an unquoted secret as another value; quote it")
	default:
		c.report(yamlSurprise, p, "YAML reads the unquoted %s as %s; quote it if it is text",
			s.Text, value.Repr(s.Value))
	}
}

// surprises says whether a scalar's value is likely not what its author meant.
func surprises(s yaml.Scalar) bool {
	key := strings.ToLower(s.Key)
	digits := strings.TrimLeft(s.Text, "+-")
	switch s.Value.(type) {
	case bool:
		return !strings.EqualFold(s.Text, value.Str(s.Value)) && (s.IsKey || !namesFlag(key))
	case float64:
		return strings.Contains(s.Text, ":") ||
			strings.HasSuffix(s.Text, "0") && !strings.HasSuffix(s.Text, ".0") && !strings.ContainsAny(s.Text, "eE")
	}
	isMode := commonMode().MatchString(s.Text) || strings.Contains(key, "mode") || strings.Contains(key, "mask") ||
		strings.Contains(key, "perm")
	return strings.Contains(s.Text, ":") || len(digits) > 1 && digits[0] == '0' && digits[1] <= '9' && !isMode
}

var commonMode = lazyRegexp(`^0[4-7][0-7][0-7]$`)

// flagWords are parts of a key's name which say that its value is meant as a boolean.
var flagWords = strings.Fields(`enable enabled disable disabled manage managed install installed use is has
	allow force skip makedirs clean create replace reload refresh recurse system present absent verify purge remove`)

func namesFlag(key string) bool {
	return slices.ContainsFunc(strings.FieldsFunc(key, func(r rune) bool {
		return r == '_' || r == '-'
	}), func(word string) bool {
		return slices.Contains(flagWords, word)
	})
}

func (c *checker) checkPasted(text *jinja.Output) {
	for _, at := range text.PastedMappings() {
		if !strings.HasPrefix(strings.TrimSpace(c.Line(at)), "#") {
			c.report(pastedMapping, place{at: at},
				"a mapping is pasted as Python prints it, which changes None and text with escapes; add |yaml or |json")
		}
	}
}

func (c *checker) checkOutput(chunk *compile.Chunk, file states.Output) {
	var err error
	format := "YAML"
	text := string(file.Content)
	switch extension := path.Ext(file.Path); {
	case strings.TrimSpace(text) == "":
		return
	case extension == ".json":
		format = "JSON"
		_, err = json.Load(strings.TrimPrefix(text, "\uFEFF"))
	case extension == ".yml" || extension == ".yaml":
		err = yaml.Validate(text)
	default:
		return
	}
	written := c.Log.Written[text]
	if written != nil {
		c.checkPasted(written)
	}
	if err == nil {
		return
	}
	invalid := problem.New(problem.Other, err)
	at := invalid.At
	p := place{at: engine.Origin(c.Env, chunk, file, at.Line), chunk: chunk}
	if file.Hidden && !c.ShowHidden {
		c.report(invalidOutput, p, "%s is not valid %s", file.Path, format)
	} else {
		c.report(invalidOutput, p, "%s is not valid %s at its line %d: %s", file.Path, format, at.Line, invalid.Message)
	}
}
