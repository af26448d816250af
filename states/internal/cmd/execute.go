package cmd

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"

	xunicode "golang.org/x/text/encoding/unicode"

	"formula/jinja/bind"
	"formula/jinja/pyre"
	"formula/jinja/value"
	"formula/states"
	"formula/states/host"
	"formula/states/internal/shared/textfile"
	"formula/states/internal/shared/tool"
)

// outcome is a command's end as Salt reports it.
type outcome struct {
	host.Exit
	running, timedOut bool
}

func (r outcome) retcode() any {
	if r.running {
		return nil
	}
	return r.Code
}

func (r outcome) dict() *value.Dict {
	return value.NewDict("pid", r.PID, "retcode", r.retcode(), "stdout", r.Stdout, "stderr", r.Stderr)
}

// execute runs a command line, or a list of words, and reports its status to the run.
func (o Options) execute(env *states.Env, run host.Runner, line any) (result outcome, err error) {
	if err := value.Defined(line); err != nil {
		return result, err
	}
	o.dropFalse()
	line, err = o.render(env, line)
	if err != nil {
		return result, err
	}
	if env.Caller == states.FromCommandLine && !isPermitted(env.Opts, value.Str(line)) {
		return result, errors.New("The shell command is not permitted by cmd_blacklist_glob or cmd_whitelist_glob")
	}
	command, err := o.command(env, line)
	if err != nil {
		return result, err
	}
	result.Exit, err = o.launch(env, run, command)
	if errors.Is(err, host.ErrTimeout) {
		notice := fmt.Sprintf("%s : Timed out after %v seconds", o.shown(env, line, command), o.Timeout)
		return outcome{Exit: host.Exit{PID: result.PID, Code: 1, Stdout: notice}, timedOut: true}, nil
	}
	if err != nil {
		return result, err
	}
	result.running = o.Bg
	if err := o.interpret(&result.Exit); err != nil {
		return result, err
	}
	o.report(env, result.Code, line)
	return result, nil
}

func isPermitted(opts *value.Dict, line string) bool {
	matches := func(option string) bool {
		globs := value.Strs(value.OneOrMany(opts.Get(option)))
		return slices.ContainsFunc(globs, func(glob string) bool { return pyre.Glob(glob, line) })
	}
	return !matches("cmd_blacklist_glob") && (!opts.Flag("cmd_whitelist_glob") || matches("cmd_whitelist_glob"))
}

func (o *Options) shown(env *states.Env, line any, command host.Command) string {
	if o.usesShell(env) {
		return value.Str(line)
	}
	return value.Repr(value.ListOf(command.Argv))
}

// render passes the command and its directory through the template engine, if one is named.
func (o *Options) render(env *states.Env, line any) (any, error) {
	if o.Template == "" {
		return line, nil
	}
	for _, name := range []string{"pillar", "pillar_override", "pillarenv"} {
		if o.Extra.Flag(name) {
			message := "formula does not support the argument '" + name + "' with 'template'"
			return nil, &bind.Error{Message: message, Unsupported: true}
		}
	}
	texts := []string{value.Str(line), o.Cwd}
	for i, text := range texts {
		document := states.Document{Content: []byte(text), Path: "<command>", Saltenv: cmp.Or(o.Saltenv, env.Saltenv)}
		var err error
		texts[i], err = env.Renderer.Text(env, o.Template, document)
		if err != nil {
			return nil, err
		}
	}
	o.Cwd = texts[1]
	return texts[0], nil
}

// interpret decodes the output, and applies the options that say what counts as success.
func (o *Options) interpret(exit *host.Exit) (err error) {
	for _, stream := range []*string{&exit.Stdout, &exit.Stderr} {
		*stream, err = decode(*stream, o.OutputEncoding)
		if err != nil {
			return err
		}
		if o.Rstrip {
			*stream = strings.TrimRightFunc(*stream, isPythonSpace)
		}
	}
	for _, text := range tool.CommaList(o.SuccessRetcodes) {
		code, err := strconv.Atoi(text)
		if err != nil {
			return errors.New("success_retcodes must be a list of integers")
		}
		if code == exit.Code {
			exit.Code = 0
		}
	}
	if containsAny(exit.Stdout, o.SuccessStdout) || containsAny(exit.Stderr, o.SuccessStderr) {
		exit.Code = 0
	}
	if o.HideOutput {
		exit.Stdout, exit.Stderr = "", ""
	}
	return nil
}

func isPythonSpace(r rune) bool { return unicode.IsSpace(r) || 0x1c <= r && r <= 0x1f }

func containsAny(output string, phrases any) bool {
	isPrinted := func(phrase string) bool { return strings.Contains(output, phrase) }
	return slices.ContainsFunc(tool.CommaList(phrases), isPrinted)
}

var lacksEncoding = textfile.LacksEncoding("output_encoding", func(encoding string) bool {
	_, err := decode("", encoding)
	return err == nil
})

func decode(output, encoding string) (string, error) {
	switch textfile.EncodingName(encoding) {
	case "", "utf8":
		if utf8.ValidString(output) {
			return output, nil
		}
		return xunicode.UTF8.NewDecoder().String(output)
	case "latin1", "iso88591":
		runes := make([]rune, len(output))
		for i := range runes {
			runes[i] = rune(output[i])
		}
		return string(runes), nil
	}
	return "", fmt.Errorf("formula does not support the output_encoding '%s', only utf-8 and latin-1", encoding)
}

func (o *Options) report(env *states.Env, code int, line any) {
	if o.IgnoreRetcode {
		code = 0
	}
	if env.Caller != states.FromTemplate { // a template that goes on to render has not failed
		env.Run.SetRetcode(code)
	}
	if code == 0 || env.Caller != states.FromTemplate || o.OutputLoglevel == "quiet" {
		return
	}
	// A template goes on with whatever was printed, so this is the only sign.
	// Only the program is named: the rest may be secret.
	endsWord := func(r rune) bool { return unicode.IsSpace(r) || strings.ContainsRune("=[',", r) }
	words := append(strings.FieldsFunc(value.Str(line), endsWord), "")
	env.Log.Warn("a command in a template failed", "program", words[0], "status", code)
}
