// Package render runs file templates and the #! pipes of SLS files.
package render

import (
	"cmp"
	"context"
	"maps"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"formula/formula/internal/problem"
	"formula/jinja"
	"formula/jinja/ambient"
	"formula/jinja/diag"
	"formula/jinja/value"
	"formula/states"
)

// Renderer is a states.Renderer. It parses each template once, and is safe for concurrent use.
type Renderer struct {
	// OnBranch, if set before the first render, is told each arm of an if statement that runs.
	OnBranch func(t *jinja.Template, branch int)

	mutex     sync.Mutex
	templates map[templateKey]parsedTemplate
	yaml      jinja.YAMLCache

	parameters parameterStore
}

// New makes the renderer of one run.
func New() *Renderer { return &Renderer{templates: map[templateKey]parsedTemplate{}} }

// job is one document on its way through an engine or a pipe.
type job struct {
	*Renderer
	states.Document
	env    *states.Env
	inPipe bool
}

// stage is one renderer of a pipe. Text travels as a *jinja.Output, which job.text reads, and anything else is data.
// Arguments are what follows the renderer's name.
type stage func(j *job, input any, arguments string) (any, error)

// The renderers, and the engines that a template argument can name. Each file adds its own.
var (
	stages  = map[string]stage{}
	engines = map[string]func(j *job) (string, error){}
)

// maxNesting bounds renders that start each other through functions such as slsutil.renderer.
const maxNesting = 50

type nestingKey struct{}

func (r *Renderer) start(env *states.Env, document states.Document) (*job, error) {
	depth, _ := env.Context.Value(nestingKey{}).(int)
	if depth == maxNesting {
		return nil, diag.Errorf(diag.Position{File: document.Path}, "templates render each other more than %d levels deep", maxNesting)
	}
	inner := *env
	inner.Context = context.WithValue(env.Context, nestingKey{}, depth+1)
	inner.Context = ambient.Reseed(inner.Context, document.SLS+"/"+filepath.Base(document.Path))
	document.Saltenv = cmp.Or(document.Saltenv, env.Saltenv, "base")
	return &job{Renderer: r, Document: document, env: &inner}, nil
}

// timed announces the job as work of the run.
func (j *job) timed() (done func()) {
	j.env.Context, done = j.env.Run.Begin(j.env.Context, states.Work{Kind: states.TemplateWork, Name: j.Path})
	return done
}

func (j *job) errorf(format string, args ...any) error {
	return diag.Errorf(diag.Position{File: j.Path}, format, args...)
}

func find[T any](j *job, table map[string]T, kind, name string) (T, error) {
	found, ok := table[name]
	if !ok {
		names := slices.Sorted(maps.Keys(table))
		err := j.errorf("the %s '%s' is not available; formula has %s, and --with-salt adds Salt's", kind, name, strings.Join(names, ", "))
		return found, problem.New(problem.NoRenderer, err)
	}
	return found, nil
}

// Text renders a file template.
func (r *Renderer) Text(env *states.Env, engine string, document states.Document) (string, error) {
	j, err := r.start(env, document)
	if err != nil {
		return "", err
	}
	defer j.timed()()
	run, err := find(j, engines, "template engine", engine)
	if err != nil {
		return "", err
	}
	text, err := run(j)
	namePillarPath(j.pillar(), err)
	hideSecrets(env.Run, err)
	return text, err
}

// Data runs a document's pipe.
func (r *Renderer) Data(env *states.Env, defaultPipe string, document states.Document) (data any, err error) {
	defer value.Catch(&err)
	j, err := r.start(env, document)
	if err != nil {
		return nil, err
	}
	defer j.timed()()
	j.inPipe = true
	source, err := diag.Text(j.Path, j.Content)
	if err != nil {
		return nil, err
	}
	if strings.TrimSpace(source) == "" {
		return value.NewDict(), nil
	}
	data, err = j.runPipe(cmp.Or(shebang(source), defaultPipe, env.Opts.Text("renderer"), "jinja|yaml"), jinja.Verbatim(j.Path, source))
	namePillarPath(j.pillar(), err)
	hideSecrets(env.Run, err)
	if output, isText := data.(*jinja.Output); isText {
		if strings.Contains(source, "\r\n") && !strings.Contains(output.String(), "\r\n") {
			return strings.ReplaceAll(output.String(), "\n", "\r\n"), nil
		}
		return output.String(), nil
	}
	return data, err
}

func shebang(source string) string {
	if !strings.HasPrefix(source, "#!") || strings.HasPrefix(source, "#!/") {
		return ""
	}
	return strings.TrimSpace(diag.LineOf(source, 1)[len("#!"):])
}

func (j *job) runPipe(pipe string, data any) (any, error) {
	if format, engine, ok := strings.Cut(pipe, "_"); ok && stages[format] != nil && engines[engine] != nil {
		pipe = engine + "|" + format // The old spelling, as in yaml_jinja.
	}
	var steps []func(any) (any, error)
	for part := range strings.SplitSeq(pipe, "|") {
		name, arguments, _ := strings.Cut(strings.TrimSpace(part), " ")
		if !j.allows(name) {
			return nil, j.errorf("the renderer '%s' is ruled out by renderer_whitelist or renderer_blacklist", name)
		}
		run, err := j.stage(name)
		if err != nil {
			return nil, err
		}
		steps = append(steps, func(input any) (any, error) { return run(j, input, strings.TrimSpace(arguments)) })
	}
	for _, step := range steps {
		var err error
		if data, err = step(data); err != nil {
			return nil, err
		}
	}
	return data, nil
}

// stage finds a renderer. The site's own come first, as in Salt.
func (j *job) stage(name string) (stage, error) {
	own, err := foreignStage(j, name)
	if own != nil || err != nil {
		return own, err
	}
	return find(j, stages, "renderer", name)
}

func (j *job) allows(renderer string) bool {
	allowed, refused := value.OneOrMany(j.env.Opts.Get("renderer_whitelist")), value.OneOrMany(j.env.Opts.Get("renderer_blacklist"))
	return (len(allowed) == 0 || value.Index(allowed, renderer) >= 0) && value.Index(refused, renderer) < 0
}

// text is a stage's input, which must not be data yet.
func (j *job) text(input any) (*jinja.Output, error) {
	switch input := input.(type) {
	case *jinja.Output:
		return input, nil
	case string:
		return jinja.Verbatim(j.Path, input), nil
	}
	return nil, j.errorf("a renderer of the pipe needs text, and the one before it gave a %s", value.TypeName(input))
}
