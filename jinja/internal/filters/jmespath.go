package filters

import (
	"errors"
	"fmt"
	"math"

	"github.com/jmespath-community/go-jmespath/pkg/parsing"

	"formula/jinja/internal/ops"
	"formula/jinja/value"
)

func init() {
	add("json_query", "Picks from data with a JMESPath expression.", jsonQuery)
}

// longestQuery bounds the parser's recursion.
const longestQuery = 10_000

// query evaluates the library's syntax tree. The library's own evaluator would lose key order and integers.
type query struct {
	rt   runtime
	walk value.Walk
}

func jsonQuery(rt runtime, subject any, a *struct {
	Expr string `arg:",required"`
}) (any, error) {
	if len(a.Expr) > longestQuery {
		return nil, fmt.Errorf("the expression is longer than the limit of %d characters", longestQuery)
	}
	tree, err := parsing.NewParser().Parse(a.Expr)
	if err != nil {
		return nil, fmt.Errorf("bad JMESPath expression '%s': %w", a.Expr, err)
	}
	return (&query{rt: rt}).eval(tree, subject), nil
}

// jsonTruth is JMESPath's truth, in which 0 is true.
func jsonTruth(v any) bool { return jsonType(v) == "number" || value.Truth(v) }

func (q *query) eval(node parsing.ASTNode, v any) any {
	q.walk.Enter(0)
	defer q.walk.Leave()
	child := func(i int) any { return q.eval(node.Children[i], v) }
	switch node.NodeType {
	case parsing.ASTIdentity, parsing.ASTCurrentNode:
		return v
	case parsing.ASTLiteral:
		return withIntegers(value.Of(node.Value))
	case parsing.ASTField:
		dict, _ := v.(*value.Dict)
		return dict.Get(node.Value.(string))
	case parsing.ASTSubexpression, parsing.ASTIndexExpression, parsing.ASTPipe:
		return q.eval(node.Children[1], child(0))
	case parsing.ASTIndex, parsing.ASTSlice:
		return subscript(v, node.Value)
	case parsing.ASTFlatten:
		return flattenOnce(child(0))
	case parsing.ASTProjection, parsing.ASTFilterProjection, parsing.ASTValueProjection:
		return q.project(node, child(0))
	case parsing.ASTMultiSelectList, parsing.ASTMultiSelectHash:
		return q.multiSelect(node, v)
	case parsing.ASTOrExpression, parsing.ASTAndExpression:
		if left := child(0); jsonTruth(left) == (node.NodeType == parsing.ASTOrExpression) {
			return left
		}
		return child(1)
	case parsing.ASTNotExpression:
		return !jsonTruth(child(0))
	case parsing.ASTComparator:
		return compareJSON(node.Value.(parsing.TokType), child(0), child(1))
	case parsing.ASTExpRef:
		return func(item any) (any, error) { return q.eval(node.Children[0], item), nil }
	case parsing.ASTFunctionExpression:
		return q.call(node.Value.(string), q.evalEach(node.Children, v))
	}
	value.Abort(errors.New("the expression uses an extension to JMESPath"))
	return nil
}

func (q *query) evalEach(nodes []parsing.ASTNode, v any) []any {
	return must(mapItems(nodes, func(node parsing.ASTNode) (any, error) { return q.eval(node, v), nil }))
}

// withIntegers undoes the parser's reading of every number as a float.
func withIntegers(v any) any {
	switch v := v.(type) {
	case float64:
		if n, ok := integerPart(v); ok && v == math.Trunc(v) {
			return n
		}
	case *value.List:
		for i, item := range v.Items {
			v.Items[i] = withIntegers(item)
		}
	case *value.Dict:
		for key, item := range v.All() {
			v.Set(key, withIntegers(item))
		}
	}
	return v
}

func subscript(v, index any) any {
	if _, ok := v.(*value.List); !ok {
		return nil
	}
	parts, isSlice := index.([]*int)
	if !isSlice {
		item, _ := ops.Item(v, index)
		return item
	}
	var bounds [3]any
	for i, part := range parts {
		if part != nil {
			bounds[i] = *part
		}
	}
	return must(ops.Slice(v, bounds[0], bounds[1], bounds[2]))
}

func flattenOnce(v any) any {
	outer, ok := v.(*value.List)
	if !ok {
		return nil
	}
	flat := value.NewList()
	for _, item := range outer.Items {
		if inner, ok := item.(*value.List); ok {
			flat.Append(inner.Items...)
		} else {
			flat.Append(item)
		}
		if len(flat.Items) > value.MaxItems {
			value.Abort(value.ErrTooMany)
		}
	}
	return flat
}

func valuesOf(dict *value.Dict) *value.List {
	return value.NewList((&ops.View{Dict: dict, Part: "values"}).Elements()...)
}

func (q *query) project(node parsing.ASTNode, base any) any {
	items, ok := base.(*value.List)
	if node.NodeType == parsing.ASTValueProjection {
		var dict *value.Dict
		dict, ok = base.(*value.Dict)
		items = valuesOf(dict)
	}
	if !ok {
		return nil
	}
	kept := value.NewList()
	for _, item := range items.Items {
		if node.NodeType == parsing.ASTFilterProjection && !jsonTruth(q.eval(node.Children[2], item)) {
			continue
		}
		if result := q.eval(node.Children[1], item); result != nil {
			kept.Append(result)
		}
	}
	return kept
}

func (q *query) multiSelect(node parsing.ASTNode, v any) any {
	if v == nil {
		return nil
	}
	if node.NodeType == parsing.ASTMultiSelectList {
		return value.NewList(q.evalEach(node.Children, v)...)
	}
	selected := value.NewDict()
	for _, pair := range node.Children {
		selected.Set(pair.Value, q.eval(pair.Children[0], v))
	}
	return selected
}

func compareJSON(operator parsing.TokType, a, b any) any {
	if operator == parsing.TOKEQ || operator == parsing.TOKNE {
		equal := jsonType(a) == jsonType(b) && value.Equal(a, b)
		return equal == (operator == parsing.TOKEQ)
	}
	if !isJSONType(a, "number|string") || !isJSONType(b, "number|string") {
		return nil
	}
	order := must(value.Compare(a, b))
	return map[parsing.TokType]bool{
		parsing.TOKLT: order < 0, parsing.TOKLTE: order <= 0, parsing.TOKGT: order > 0, parsing.TOKGTE: order >= 0,
	}[operator]
}
