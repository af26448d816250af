package render

import (
	"bytes"
	"strings"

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
	if _, err := diag.Text(j.Path, j.Content); err != nil {
		if looksLikeTemplate(j.Content) {
			return "", err
		}
		return string(j.Content), nil // A folder of templates may hold images too.
	}
	output, err := j.jinja(string(j.Content))
	if err != nil {
		return "", err
	}
	return output.String(), nil
}

func looksLikeTemplate(content []byte) bool {
	return bytes.IndexByte(content, 0) < 0 && (bytes.Contains(content, []byte("{{")) || bytes.Contains(content, []byte("{%")))
}

func (j *job) jinja(source string) (*jinja.Output, error) {
	variables := j.variables()
	syntax := j.syntax(variables.Text("sls") != "")
	template, err := j.parse(templateKey{j.Path, source, syntax})
	if err != nil {
		return nil, err
	}
	output, err := template.Render(jinja.Options{
		Context:        j.env.Context,
		Variables:      variables,
		Loader:         &loader{job: j, syntax: syntax, saltenv: variables.Text("saltenv"), folder: variables.Text("tpldir")},
		AllowUndefined: j.env.Opts.Flag("allow_undefined"),
		MapLines:       j.inPipe,
		TraceOrigins:   j.env.Run.TraceOrigins,
		YAML:           &j.yaml,
	})
	if err == nil && strings.HasSuffix(source, "\n") {
		output.Append("\n") // Jinja drops the last newline, and Salt puts one back.
	}
	return output, err
}

type templateKey struct {
	path, source string
	syntax       jinja.Syntax
}

func (r *Renderer) parse(key templateKey) (*jinja.Template, error) {
	r.mutex.Lock()
	defer r.mutex.Unlock()
	if template := r.templates[key]; template != nil {
		return template, nil
	}
	template, err := jinja.Parse(key.path, key.source, key.syntax)
	r.templates[key] = template
	return template, err
}

// syntax reads jinja_sls_env or jinja_env. Salt takes their keys in any case.
func (j *job) syntax(forSLS bool) jinja.Syntax {
	opts, name := j.env.Opts, "jinja_env"
	if forSLS {
		name = "jinja_sls_env"
	}
	set := value.NewDict()
	for key, v := range opts.Child(name).All() {
		set.Set(strings.ToLower(value.Str(key)), v)
	}
	return jinja.Syntax{
		BlockStartString: set.Text("block_start_string"), BlockEndString: set.Text("block_end_string"),
		VariableStartString: set.Text("variable_start_string"), VariableEndString: set.Text("variable_end_string"),
		CommentStartString: set.Text("comment_start_string"), CommentEndString: set.Text("comment_end_string"),
		LineStatementPrefix: set.Text("line_statement_prefix"), LineCommentPrefix: set.Text("line_comment_prefix"),
		NewlineSequence:     set.Text("newline_sequence"),
		TrimBlocks:          set.Flag("trim_blocks") || opts.Flag("jinja_trim_blocks"),
		LstripBlocks:        set.Flag("lstrip_blocks") || opts.Flag("jinja_lstrip_blocks"),
		KeepTrailingNewline: set.Flag("keep_trailing_newline"),
	}
}
