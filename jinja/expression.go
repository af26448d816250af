package jinja

import (
	"strings"

	"formula/jinja/internal/ops"
	"formula/jinja/internal/parser"
	"formula/jinja/value"
)

// expression computes a value, or aborts.
type expression func(f *frame) any

// maxChainLength bounds a run of operators, filters or attributes, each of which is one more level of Go's stack.
const maxChainLength = 2000

func (c *compiler) expression(node parser.Expr) expression {
	c.depth++
	if c.depth > maxChainLength {
		c.fail("the expression chains more than %d operations", maxChainLength)
	}
	defer func() { c.depth-- }()
	switch node := node.(type) {
	case *parser.Const:
		constant := node.Value
		return func(*frame) any { return constant }
	case *parser.Name:
		if node.Name == "caller" || node.Name == "varargs" || node.Name == "kwargs" {
			c.implicit[node.Name]++
		}
		return c.variable(node.Name, false).load
	case *parser.List:
		items := c.expressions(node.Items)
		return func(f *frame) any { return &value.List{Items: f.evaluate(items)} }
	case *parser.Tuple:
		items := c.expressions(node.Items)
		return func(f *frame) any { return value.Tuple(f.evaluate(items)) }
	case *parser.Dict:
		return c.dict(node)
	case *parser.Attr:
		return c.attr(node)
	case *parser.Item:
		return c.item(node)
	case *parser.Slice:
		owner := c.expression(node.Owner)
		start := c.expression(node.Start)
		stop := c.expression(node.Stop)
		step := c.expression(node.Step)
		return func(f *frame) any { return must(ops.Slice(owner(f), start(f), stop(f), step(f))) }
	case *parser.Unary:
		return c.unary(node)
	case *parser.Binary:
		return c.binary(node)
	case *parser.Concat:
		return c.concat(node)
	case *parser.Compare:
		return c.compare(node)
	case *parser.Conditional:
		return c.conditional(node)
	case *parser.Call:
		return c.call(node)
	case *parser.Filter:
		return c.filter(node)
	}
	// What is left is the subject of a filter block: the text of its body.
	return func(f *frame) any { return f.blockText }
}

func (c *compiler) expressions(nodes []parser.Expr) []expression {
	compiled := make([]expression, len(nodes))
	for i, node := range nodes {
		compiled[i] = c.expression(node)
	}
	return compiled
}

func (f *frame) evaluate(expressions []expression) []any {
	values := make([]any, len(expressions))
	for i, e := range expressions {
		values[i] = e(f)
	}
	return values
}

func (c *compiler) dict(node *parser.Dict) expression {
	keys := make([]expression, len(node.Pairs))
	values := make([]expression, len(node.Pairs))
	for i, pair := range node.Pairs {
		keys[i] = c.expression(pair.Key)
		values[i] = c.expression(pair.Value)
	}
	return func(f *frame) any {
		dict := value.WithCapacity(len(keys))
		for i := range keys {
			key := keys[i](f)
			dict.Set(key, values[i](f))
			if f.TraceOrigins {
				f.line = node.Pairs[i].Line
				dict.SetOrigin(key, f.position())
			}
		}
		return dict
	}
}

func (c *compiler) unary(node *parser.Unary) expression {
	operand := c.expression(node.Operand)
	switch node.Operator {
	case "-":
		return func(f *frame) any { return must(ops.Neg(operand(f))) }
	case "+":
		return func(f *frame) any { return must(ops.Pos(operand(f))) }
	}
	return func(f *frame) any { return !truth(operand(f)) }
}

var arithmetic = map[string]func(a, b any) (any, error){
	"+": ops.Add, "-": ops.Sub, "*": ops.Mul, "/": ops.Div, "//": ops.FloorDiv, "%": ops.Mod, "**": ops.Pow,
}

func (c *compiler) binary(node *parser.Binary) expression {
	left := c.expression(node.Left)
	right := c.expression(node.Right)
	if apply := arithmetic[node.Operator]; apply != nil {
		return func(f *frame) any { return must(apply(left(f), right(f))) }
	}
	// "or" stops at a true left side, and "and" at a false one.
	stopsAt := node.Operator == "or"
	return func(f *frame) any {
		if v := left(f); truth(v) == stopsAt {
			return v
		}
		return right(f)
	}
}

func (c *compiler) concat(node *parser.Concat) expression {
	parts := c.expressions(node.Parts)
	return func(f *frame) any {
		if f.autoescape {
			var joined any = ""
			for _, part := range f.evaluate(parts) {
				joined = must(ops.Add(joined, ops.TextLike(part, value.Str(part))))
			}
			return joined
		}
		texts := make([]string, 0, 8)
		size := 0
		for i, part := range parts {
			texts = append(texts, value.Str(part(f)))
			size += len(texts[i])
			if size > value.MaxBytes {
				value.Abort(value.ErrTooLong)
			}
		}
		return strings.Join(texts, "")
	}
}

func (c *compiler) compare(node *parser.Compare) expression {
	operands := c.expressions(node.Operands)
	operators := node.Operators
	return func(f *frame) any {
		left := operands[0](f)
		for i, operator := range operators {
			right := operands[i+1](f)
			if !must(ops.Holds(operator, left, right)) {
				return false
			}
			left = right
		}
		return true
	}
}

func (c *compiler) conditional(node *parser.Conditional) expression {
	c.scope.branches++
	defer func() { c.scope.branches-- }()
	test := c.expression(node.Test)
	then := c.expression(node.Then)
	otherwise := func(*frame) any {
		return &value.Undefined{Hint: "the inline if was false, and has no else", Lenient: true}
	}
	if node.Else != nil {
		otherwise = c.expression(node.Else)
	}
	return func(f *frame) any {
		if truth(test(f)) {
			return then(f)
		}
		return otherwise(f)
	}
}
