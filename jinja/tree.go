package jinja

import (
	"errors"
	"io"
	"strconv"
	"strings"
	"sync"

	"github.com/flosch/pongo2/v6"
)

// body is the part of pongo2's tree between two tags.
type body = *pongo2.NodeWrapper

// jump is break or continue on its way up pongo2's tree, which has no other way out of a body.
// Errors unwind by value.Abort.
type jump = *pongo2.Error

var (
	breakLoop    = &pongo2.Error{OrigError: errors.New("break")}
	continueLoop = &pongo2.Error{OrigError: errors.New("continue")}
)

// statement is an entry in a template's table. It is given the bodies that pongo2 wrapped for it.
type statement func(f *frame, bodies []body) jump

// The skeleton's tags. The first two take an index into the table.
const (
	leafTag  = "jinja_do"
	blockTag = "jinja_block"
	nextTag  = "jinja_next"
	endTag   = "jinja_end"
	rootTag  = "jinja_root"
)

// skeleton is a template with its content left out, in pongo2's syntax. It is its own pongo2 loader.
type skeleton struct{ strings.Builder }

func (s *skeleton) tag(name, argument string) {
	for _, part := range [...]string{"{%", name, " ", argument, "%}"} {
		s.WriteString(part)
	}
}

func (*skeleton) Abs(_, name string) string { return name }

func (s *skeleton) Get(string) (io.Reader, error) { return strings.NewReader(s.String()), nil }

var registerTags = sync.OnceValue(func() error {
	return errors.Join(
		pongo2.RegisterTag(leafTag, parseNode),
		pongo2.RegisterTag(blockTag, parseNode),
		pongo2.RegisterTag(rootTag, parseRoot),
	)
})

// smallTrees holds the tree of each short skeleton.
// A tree has none of its template's content, so plain files all share one.
var smallTrees sync.Map

// maxSharedLength is the length of the longest skeleton that smallTrees keeps.
const maxSharedLength = 256

func (s *skeleton) build() (body, error) {
	if s.Len() > maxSharedLength {
		return s.parse()
	}
	build, _ := smallTrees.LoadOrStore(s.String(), sync.OnceValues(s.parse))
	return build.(func() (body, error))()
}

// parse has pongo2 read the skeleton. Each gets a set of its own, because a shared set races.
func (s *skeleton) parse() (tree body, err error) {
	if err := registerTags(); err != nil {
		return nil, err
	}
	template, err := pongo2.NewSet(rootTag, s).FromFile(rootTag)
	if err != nil {
		return nil, err
	}
	err = template.ExecuteWriterUnbuffered(pongo2.Context{rootTag: &tree}, io.Discard)
	return tree, err
}

// root hands the tree over, so that renders can run it with their frame as its writer and pay for no pongo2 context.
type root struct{ tree body }

func parseRoot(document *pongo2.Parser, _ *pongo2.Token, _ *pongo2.Parser) (pongo2.INodeTag, *pongo2.Error) {
	tree, _, err := document.WrapUntilTag(endTag)
	return root{tree}, err
}

func (r root) Execute(context *pongo2.ExecutionContext, _ pongo2.TemplateWriter) *pongo2.Error {
	*context.Public[rootTag].(*body) = r.tree
	return nil
}

// node is a statement's place in pongo2's tree.
type node struct {
	index  int
	bodies []body
}

func parseNode(
	document *pongo2.Parser, start *pongo2.Token, arguments *pongo2.Parser,
) (pongo2.INodeTag, *pongo2.Error) {
	index, err := strconv.Atoi(arguments.Current().Val)
	if err != nil {
		return nil, arguments.Error(err.Error(), start)
	}
	n := &node{index: index}
	for more := start.Val == blockTag; more; {
		wrapped, _, err := document.WrapUntilTag(nextTag, endTag)
		if err != nil {
			return nil, err
		}
		n.bodies = append(n.bodies, wrapped)
		more = wrapped.Endtag == nextTag
	}
	return n, nil
}

func (n *node) Execute(_ *pongo2.ExecutionContext, writer pongo2.TemplateWriter) *pongo2.Error {
	f := writer.(*frame)
	return f.template.statements[n.index](f, n.bodies)
}

// run has pongo2 execute a body in this frame.
func (f *frame) run(b body) jump { return b.Execute(nil, f) }

// WriteString adds computed text to the output. With Write, it lets a frame travel as pongo2's writer.
func (f *frame) WriteString(text string) (int, error) {
	f.out.write(text, mark{template: f.template, line: f.line})
	return len(text), nil
}

func (f *frame) Write(data []byte) (int, error) { return f.WriteString(string(data)) }
