package render

import (
	"bytes"
	"strings"
	"unicode/utf8"

	"formula/formula/internal/trace"
	"formula/jinja"
	"formula/jinja/diag"
	"formula/jinja/value"
)

func init() {
	stages["jinja"] = jinjaStage
	engines["jinja"] = jinjaEngine
}

func jinjaStage(j *job, input any, arguments string) (any, error) {
	if arguments != "" && arguments != "-s" {
		return nil, j.errorf("the jinja renderer has no option '%s'", arguments)
	}
	source, err := j.text(input)
	if err != nil {
		return nil, err
	}
	output, err := j.jinja(source.String())
	if err != nil {
		return nil, err
	}
	return output, nil
}

func jinjaEngine(j *job) (string, error) {
	if !utf8.Valid(j.Content) {
		if looksLikeTemplate(j.Content) {
			return diag.Text(j.Path, j.Content)
		}
		return string(j.Content), nil // A folder of templates may hold images too.
	}
	output, err := j.jinja(string(j.Content))
	if err != nil {
		return "", err
	}
	if log := trace.Of(j.env.Run); log != nil {
		log.Written[output.String()] = output
	}
	return output.String(), nil
}

func looksLikeTemplate(content []byte) bool {
	return bytes.IndexByte(content, 0) < 0 && (bytes.Contains(content, []byte("{{")) || bytes.Contains(content, []byte("{%")))
}

func (j *job) jinja(source string) (*jinja.Output, error) {
	variables := j.variables()
	header, headerLine := j.header(source)
	syntax := j.syntax(variables.Text("sls") != "", header)
	ownSyntax := syntax // the files that it imports share the header's options, and have no such line
	ownSyntax.SkippedLine = headerLine
	template, err := j.parse(templateKey{j.Path, ownSyntax}, source)
	if err != nil {
		return nil, err
	}
	options := jinja.Options{
		Context:        j.env.Context,
		Variables:      variables,
		Loader:         &loader{job: j, syntax: syntax, saltenv: variables.Text("saltenv"), folder: variables.Text("tpldir")},
		AllowUndefined: j.env.Opts.Flag("allow_undefined"),
		MapLines:       j.inPipe,
		TraceOrigins:   j.env.Run.TraceOrigins,
		YAML:           &j.yaml,
		OnBranch:       j.OnBranch,
		Entering:       j.env.Run.Entering(j.env.Context),
	}
	if log := trace.Of(j.env.Run); log != nil {
		options.Tracer = log
		log.Ran(source)
	}
	output, err := template.Render(options)
	if err == nil && strings.HasSuffix(source, "\n") {
		output.Append("\n") // Jinja drops the last newline, and Salt puts one back.
	}
	return output, err
}

// mostTemplates bounds the parsed templates that are kept. So many are nearly all SLS files, which are rendered once.
const mostTemplates = 4096

type templateKey struct {
	path   string
	syntax jinja.Syntax
}

type parsedTemplate struct {
	source   string
	template *jinja.Template
}

// parsed returns the template last parsed under key, unless its source has changed. It copies nothing, since one import may be met thousands of times.
func parsed[Text string | []byte](r *Renderer, key templateKey, source Text) *jinja.Template {
	r.mutex.Lock()
	defer r.mutex.Unlock()
	if last := r.templates[key]; last.source == string(source) {
		return last.template
	}
	return nil
}

func (r *Renderer) parse(key templateKey, source string) (*jinja.Template, error) {
	if template := parsed(r, key, source); template != nil {
		return template, nil
	}
	template, err := jinja.Parse(key.path, source, key.syntax)
	r.mutex.Lock()
	defer r.mutex.Unlock()
	if len(r.templates) >= mostTemplates && r.OnBranch == nil { // coverage tells templates apart by their address
		clear(r.templates)
	}
	r.templates[key] = parsedTemplate{source, template}
	return template, err
}

// syntax reads jinja_sls_env or jinja_env, and over it the options of a file's header. Salt takes their keys in any case.
func (j *job) syntax(forSLS bool, header *value.Dict) jinja.Syntax {
	opts, name := j.env.Opts, "jinja_env"
	if forSLS {
		name = "jinja_sls_env"
	}
	set := value.NewDict()
	for key, v := range opts.Child(name).All() {
		set.Set(strings.ToLower(value.Str(key)), v)
	}
	for _, key := range []string{"trim_blocks", "lstrip_blocks"} {
		if opts.Flag("jinja_" + key) {
			set.Set(key, true)
		}
	}
	for key, v := range header.All() {
		set.Set(strings.ToLower(value.Str(key)), v)
	}
	return jinja.Syntax{
		BlockStartString: set.Text("block_start_string"), BlockEndString: set.Text("block_end_string"),
		VariableStartString: set.Text("variable_start_string"), VariableEndString: set.Text("variable_end_string"),
		CommentStartString: set.Text("comment_start_string"), CommentEndString: set.Text("comment_end_string"),
		LineStatementPrefix: set.Text("line_statement_prefix"), LineCommentPrefix: set.Text("line_comment_prefix"),
		NewlineSequence:     set.Text("newline_sequence"),
		TrimBlocks:          set.Flag("trim_blocks"),
		LstripBlocks:        set.Flag("lstrip_blocks"),
		KeepTrailingNewline: set.Flag("keep_trailing_newline"),
	}
}
