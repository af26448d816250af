package file

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"slices"
	"strings"
	"unicode/utf8"

	"formula/jinja/bind"
	"formula/jinja/pyre"
	"formula/jinja/value"
	"formula/states"
	"formula/states/host"
	"formula/states/internal/shared/source"
	"formula/states/textdiff"
)

func init() {
	states.RegisterFunction("file.read", "Returns a file's content.", read)
	states.RegisterFunction("file.contains", "Says whether a file holds the text.", contains)
	states.RegisterFunction("file.contains_regex", "Says whether any line of a file matches the regular expression.", containsRegex)
	states.RegisterFunction("file.search", "Says whether a file matches the regular expression.", search)
	states.RegisterFunction("file.grep", "Runs grep on a file, and returns what cmd.run_all would.", grep)
	states.RegisterFunction("file.get_hash", "Returns a file's digest.", getHash)
	states.RegisterFunction("file.get_sum", "Returns a file's digest, or says that it was not found.", func(env *states.Env, args *hashArgs) (any, error) {
		if !isFile(localPath(env, args.Path)) {
			return "File not found", nil
		}
		return getHash(env, args)
	})
	states.RegisterFunction("file.check_hash", "Says whether a file has the digest.", checkHash)
	states.RegisterFunction("file.get_source_sum", "Resolves a source_hash argument to its type and digest.", getSourceSum)
	states.RegisterFunction("file.get_diff", "Returns the unified diff of two files or sources.", getDiff)
	states.RegisterFunction("file.apply_template_on_contents", "Renders text as a template.", applyTemplate)
}

// readText gives every line the ending \n, as a file opened for text does in Python.
func readText(path string) (string, error) {
	content, err := os.ReadFile(path)
	return strings.NewReplacer("\r\n", "\n", "\r", "\n").Replace(string(content)), err
}

func read(env *states.Env, args *struct {
	Path   string `arg:",required"`
	Binary bool
},
) (any, error) {
	path := localPath(env, args.Path)
	if args.Binary {
		content, err := os.ReadFile(path)
		return value.Bytes(content), err
	}
	text, err := readText(path)
	if !utf8.ValidString(text) {
		return nil, fmt.Errorf("%s is not UTF-8 text: read it with binary=True", path)
	}
	return text, err
}

func contains(env *states.Env, args *struct {
	Path string `arg:",required"`
	Text string `arg:",required"`
},
) (any, error) {
	text, err := readText(localPath(env, args.Path))
	return err == nil && text != "" && strings.Contains(text, strings.TrimSpace(args.Text)), nil
}

func containsRegex(env *states.Env, args *struct {
	Path  string `arg:",required"`
	Regex string `arg:",required"`
	Lchar string
},
) (any, error) {
	compiled, err := pyre.Compile(args.Regex, 0)
	if err != nil {
		return nil, err
	}
	text, _ := readText(localPath(env, args.Path)) // a file that cannot be read has no lines
	for line := range strings.Lines(text) {
		if match, err := compiled.Search(strings.TrimLeft(line, args.Lchar)); match != nil || err != nil {
			return match != nil, err
		}
	}
	return false, nil
}

func search(env *states.Env, args *struct {
	Path            string `arg:",required"`
	Pattern         string `arg:",required"`
	Flags           any    `default:"8"`
	Bufsize         bind.Ignored
	IgnoreIfMissing bool
	Multiline       bool
},
) (any, error) {
	if args.Multiline {
		args.Flags = append(slices.Clone(value.OneOrMany(args.Flags)), "MULTILINE")
	}
	flags, err := pyre.ParseFlags(args.Flags)
	if err != nil {
		return nil, err
	}
	compiled, err := pyre.Compile(args.Pattern, flags)
	if err != nil {
		return nil, err
	}
	content, err := os.ReadFile(localPath(env, args.Path))
	if errors.Is(err, fs.ErrNotExist) && args.IgnoreIfMissing {
		return false, nil
	} else if err != nil {
		return nil, err
	}
	match, err := compiled.Search(string(content))
	return match != nil, err
}

func grep(env *states.Env, args *struct {
	Path    string `arg:",required"`
	Pattern string `arg:",required"`
	Options []any  `arg:",rest"`
},
) (any, error) {
	pattern := localPath(env, args.Path)
	paths := host.Glob(pattern)
	if paths == nil {
		paths = []string{pattern}
	}
	argv := slices.Concat([]string{"grep"}, value.Strs(args.Options), []string{"--", args.Pattern}, paths)
	return env.Call("cmd.run_all", value.Args{Positional: []any{value.ListOf(argv)}, Keywords: value.NewDict("python_shell", false)})
}

type hashArgs struct {
	Path      string `arg:",required"`
	Form      string `default:"sha256"`
	ChunkSize bind.Ignored
}

func getHash(env *states.Env, args *hashArgs) (any, error) {
	return source.Digest(localPath(env, args.Path), args.Form)
}

func checkHash(env *states.Env, args *struct {
	Path     string `arg:",required"`
	FileHash string `arg:",required"`
},
) (any, error) {
	sum, err := source.ParseSum(strings.Replace(args.FileHash, ":", "=", 1))
	if err != nil {
		return nil, err
	}
	digest, err := source.Digest(localPath(env, args.Path), sum.Type)
	return digest == sum.Digest, err
}

func getSourceSum(env *states.Env, args *struct {
	FileName, Source, SourceHash, SourceHashName string
	Saltenv                                      string `default:"base"`
	VerifySSL                                    bool   `default:"true"`
},
) (any, error) {
	verification := source.Verification{SourceHash: args.SourceHash, SourceHashName: args.SourceHashName, VerifySSL: args.VerifySSL}
	sum, err := verification.Sum(inSaltenv(env, args.Saltenv), args.Source, args.FileName)
	return value.NewDict("hash_type", sum.Type, "hsum", sum.Digest), err
}

func inSaltenv(env *states.Env, saltenv string) *states.Env {
	derived := *env
	derived.Saltenv = saltenv
	return &derived
}

func getDiff(env *states.Env, args *struct {
	File1         string `arg:",required"`
	File2         string `arg:",required"`
	Saltenv       string `default:"base"`
	ShowFilenames bool   `default:"true"`
	ShowChanges   bool   `default:"true"`
},
) (any, error) {
	env = inSaltenv(env, args.Saltenv)
	first, errFirst := source.Read(env, args.File1)
	second, errSecond := source.Read(env, args.File2)
	old, updated := string(first), string(second)
	switch err := errors.Join(errFirst, errSecond); {
	case err != nil || old == updated:
		return "", err
	case !args.ShowChanges:
		return hiddenDiff, nil
	case !args.ShowFilenames || textdiff.BinaryRemark(old, updated) != "":
		return textdiff.Files(old, updated), nil
	}
	return textdiff.Unified(old, updated, source.Redact(args.File1), source.Redact(args.File2)), nil
}

func applyTemplate(env *states.Env, args *struct {
	Contents          string `arg:",required"`
	Template          string `arg:",required"`
	Context, Defaults any
	Saltenv           string `default:"base"`
},
) (any, error) {
	templating := source.Templating{Template: args.Template, Context: args.Context, Defaults: args.Defaults}
	rendered, err := templating.Render(inSaltenv(env, args.Saltenv), source.Inline(args.Contents), nil)
	if err != nil {
		return nil, err
	}
	text, err := rendered.Read()
	return string(text), err
}
