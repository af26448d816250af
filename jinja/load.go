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

// YAMLCache remembers what import_yaml and load_yaml made of each text, since every SLS of a formula loads the same defaults.
// The zero value is ready, and safe for concurrent use.
type YAMLCache struct{ parsed sync.Map }

func (c *YAMLCache) load(text string) (any, error) {
	if c == nil {
		return yaml.Load(text, yaml.LoadOptions{Unordered: true})
	}
	data, known := c.parsed.Load(text)
	if !known {
		var err error
		if data, err = yaml.Load(text, yaml.LoadOptions{Unordered: true}); err != nil {
			return nil, err
		}
		c.parsed.Store(text, data)
	}
	return value.DeepCopy(data), nil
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
		assign(f, f.parse(node.Format, output))
		return nil
	}
}

// parse reads output as yaml, json or text.
func (r *render) parse(format string, output *Output) (data any) {
	var err error
	switch {
	case format == "text":
		data = output.String()
	case format == "json":
		data, err = json.Load(output.String())
	case r.TraceOrigins:
		data, err = yaml.Load(output.String(), yaml.LoadOptions{Unordered: true, Origin: output.Position})
	default:
		data, err = r.YAML.load(output.String())
	}
	if fault, ok := errors.AsType[*diag.Error](err); ok && output.mapped {
		value.Abort(output.Locate(fault))
	}
	if err != nil {
		value.Abort(fmt.Errorf("cannot load %s: %w", format, err))
	}
	return data
}
