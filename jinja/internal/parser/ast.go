package parser

// Expr is one of the expression types below.
type Expr any

// The expressions.
type (
	// Const is a literal.
	Const struct{ Value any }
	// Name is a variable.
	Name struct {
		Name string
		Line int
	}
	// List is [a, b].
	List struct{ Items []Expr }
	// Tuple is (a, b).
	Tuple struct{ Items []Expr }
	// Dict is {a: b}.
	Dict struct{ Pairs []Pair }
	// Attr is a.b, which as a target is a namespace's attribute.
	Attr struct {
		Owner Expr
		Name  string
		Line  int
	}
	// Item is a[b].
	Item struct {
		Owner, Key Expr
		Line       int
	}
	// Slice is a[b:c:d].
	Slice struct{ Owner, Start, Stop, Step Expr }
	// Unary is not, - or +.
	Unary struct {
		Operator string
		Operand  Expr
	}
	// Binary is arithmetic, and, or or.
	Binary struct {
		Operator    string
		Left, Right Expr
	}
	// Concat is a ~ b ~ c.
	Concat struct{ Parts []Expr }
	// Compare is a < b <= c, with one operator fewer than operands.
	Compare struct {
		Operands  []Expr
		Operators []string
	}
	// Conditional is a if b else c. Else may be nil.
	Conditional struct{ Test, Then, Else Expr }
	// Call is f(a).
	Call struct {
		Callee Expr
		Args   Args
		Line   int
	}
	// Filter is a|f(b), or the test "a is f(b)".
	Filter struct {
		Subject Expr
		Name    string
		Args    Args
		IsTest  bool
		Line    int
	}
	// Captured is the text of a filter block or a set block, as the subject of its filters.
	Captured struct{}
)

// Pair is an entry of a Dict.
type Pair struct {
	Key, Value Expr
	Line       int
}

// Binding is name=value: a keyword argument, or a parameter, whose Value may be nil.
type Binding struct {
	Name  string
	Value Expr
}

// Args are a call's arguments. Rest is *args and Extra is **kwargs; either may be nil.
type Args struct {
	Positional  []Expr
	Keywords    []Binding
	Rest, Extra Expr
}

// Statement is one of the statement types below, and the line where it begins.
type Statement struct {
	Node any
	Line int
}

// Body is a run of statements.
type Body []Statement

// The statements.
type (
	// Text is literal output.
	Text struct{ Text string }
	// Print is {{ value }}.
	Print struct{ Value Expr }
	// Do evaluates and discards.
	Do struct{ Value Expr }
	// Set assigns.
	Set struct{ Target, Value Expr }
	// Capture renders Body, passes it through Filters, and assigns it, or prints it if Target is nil.
	Capture struct {
		Target, Filters Expr
		Body            Body
	}
	// If has a Branch for if, each elif, and else, whose Test is nil.
	If struct{ Branches []Branch }
	// For is a loop. Test may be nil.
	For struct {
		Target, Items, Test Expr
		Recursive           bool
		Body, Else          Body
	}
	// Jump is break, or else continue.
	Jump struct{ Break bool }
	// With is a scope with assignments.
	With struct {
		Assignments []Set
		Body        Body
	}
	// Autoescape turns HTML escaping on or off.
	Autoescape struct {
		Enabled Expr
		Body    Body
	}
	// Macro defines one.
	Macro struct {
		Name       string
		Parameters []Binding
		Body       Body
	}
	// CallBlock is {% call %}.
	CallBlock struct {
		Call   *Call
		Caller *Macro
	}
	// Block can be replaced by a template that extends this one.
	Block struct {
		Name             string
		Scoped, Required bool
		Body             Body
	}
	// Extends names the parent template.
	Extends struct{ Template Expr }
	// Include renders another template in place.
	Include struct {
		Template                   Expr
		WithContext, IgnoreMissing bool
	}
	// Import binds a template's Names, or else all of it to Target. With a Format, Target is its parsed output.
	Import struct {
		Template       Expr
		WithContext    bool
		Target, Format string
		Names          []Alias
	}
	// Load assigns its body's output, parsed as Format: yaml, json or text.
	Load struct {
		Target Expr
		Format string
		Body   Body
	}
	// Profile is Salt's timed block, which has no scope of its own.
	Profile struct {
		Label Expr
		Body  Body
	}
)

// Branch is one arm of an If.
type Branch struct {
	Test Expr
	Body Body
	Line int
}

// Alias is "name as target".
type Alias struct{ Name, Target string }
