package jinja

import (
	"errors"
	"fmt"
	"sync"

	"formula/jinja/diag"
	"formula/jinja/internal/parser"
	"formula/jinja/json"
	"formula/jinja/value"
	"formula/jinja/yaml"
)

// YAMLCache remembers what import_yaml and load_yaml made of each text, since every SLS of a formula loads the same
// defaults. The zero value is ready, and safe for concurrent use.
type YAMLCache struct{ parsed sync.Map }

// load returns data that is shared, and must be copied before use.
func (c *YAMLCache) load(text string) (any, error) {
	if data, known := c.parsed.Load(text); known {
		return data, nil
	}
	data, err := yaml.Load(text, yaml.LoadOptions{Unordered: true})
	if err == nil {
		c.parsed.Store(text, data)
	}
	return data, err
}

func (c *compiler) load(node *parser.Load) statement {
	line := c.line
	function := c.withinFunction(func() { c.body(node.Body) }).function
	assign := c.target(node.Target)
	return func(f *frame, bodies []body) jump {
		f.line = line
		inner := f.enter(f.surroundings, function, f)
		output := f.capture(func() { _ = inner.run(bodies[0]) }) // No jump leaves a function.
		inner.leave()
		assign(f, must(f.parse(node.Format, output)))
		return nil
	}
}

// Load parses text as yaml or json. If a macro or a block has just printed the text, errors name its source lines.
func (r *render) Load(format, text string) (any, error) {
	output := r.captured
	if output == nil || output.String() != text {
		output = &Output{}
		output.Append(text)
	}
	return r.parse(format, output)
}

// parse reads output as yaml, json or text.
func (r *render) parse(format string, output *Output) (data any, err error) {
	switch {
	case format == "text":
		return output.String(), nil
	case format == "json":
		data, err = json.Load(output.String())
	case r.TraceOrigins:
		data, err = yaml.Load(output.String(), yaml.LoadOptions{Unordered: true, Origin: output.Position})
	default:
		data, err = r.YAML.load(output.String())
	}
	if fault, ok := errors.AsType[*diag.Error](err); ok && output.mapped {
		return nil, output.Locate(fault)
	}
	if err != nil {
		return nil, fmt.Errorf("cannot load %s: %w", format, err)
	}
	data = value.Unaliased(data) // as in Salt; it also keeps the cached document from changing
	if r.Tracer != nil {
		r.Tracer.Loaded(format, output, data)
	}
	return data, nil
}
