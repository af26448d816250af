package file

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"slices"
	"strings"
	"unicode/utf8"

	"formula/jinja/bind"
	"formula/jinja/pyre"
	"formula/jinja/value"
	"formula/states"
	"formula/states/host"
	"formula/states/internal/shared/checksum"
	"formula/states/internal/shared/source"
	"formula/states/textdiff"
)

func init() {
	states.RegisterFunction("file.read", "Returns a file's content.", read)
	states.RegisterFunction("file.contains", "Says whether a file holds the text.", contains)
	states.RegisterFunction("file.contains_regex",
		"Says whether any line of a file matches the regular expression.", containsRegex)
	states.RegisterFunction("file.search", "Says whether a file matches the regular expression.", search)
	states.RegisterFunction("file.grep", "Runs grep on a file, and returns what cmd.run_all would.", grep)
	states.RegisterFunction("file.get_hash", "Returns a file's digest.", getHash)
	states.RegisterFunction("file.get_sum", "Returns a file's digest, or says that it was not found.", getSum)
	states.RegisterFunction("file.contains_glob", "Says whether a file's whole text matches the glob.", containsGlob)
	states.RegisterFunction("file.seek_read", "Returns some bytes of a file, from an offset.", seekRead)
	states.RegisterFunction("file.extract_hash", "Finds a file's digest in a file of digests.", extractHash)
	states.RegisterFunction("file.source_list", "Returns the first source that exists, and its hash.", sourceList)
	states.RegisterFunction("file.check_hash", "Says whether a file has the digest.", checkHash)
	states.RegisterFunction("file.get_source_sum",
		"Resolves a source_hash argument to its type and digest.", getSourceSum)
	states.RegisterFunction("file.get_diff", "Returns the unified diff of two files or sources.", getDiff)
	states.RegisterFunction("file.apply_template_on_contents", "Renders text as a template.", applyTemplate)
}

// readText gives every line the ending \n, as a file opened for text does in Python.
func readText(h host.Reader, path string) (string, error) {
	content, err := readFile(h, path)
	return strings.NewReplacer("\r\n", "\n", "\r", "\n").Replace(string(content)), err
}

func read(env *states.Env, args *struct {
	Path   string `arg:",required"`
	Binary bool
},
) (any, error) {
	path := localPath(env, args.Path)
	if args.Binary {
		content, err := readFile(env.Host, path)
		return value.Bytes(content), err
	}
	text, err := readText(env.Host, path)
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
	text, err := readText(env.Host, localPath(env, args.Path))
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
	text, _ := readText(env.Host, localPath(env, args.Path)) // a file that cannot be read has no lines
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
	content, err := readFile(env.Host, localPath(env, args.Path))
	if errors.Is(err, fs.ErrNotExist) && args.IgnoreIfMissing {
		return false, nil
	}
	if err != nil {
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
	paths := env.Host.Glob(pattern)
	if paths == nil {
		paths = []string{pattern}
	}
	argv := slices.Concat([]string{"grep"}, value.Strs(args.Options), []string{"--", args.Pattern}, paths)
	call := value.Args{Positional: []any{value.ListOf(argv)}, Keywords: value.NewDict("python_shell", false)}
	return env.Call("cmd.run_all", call)
}

type hashArgs struct {
	Path      string `arg:",required"`
	Form      string `default:"sha256"`
	ChunkSize bind.Ignored
}

func getHash(env *states.Env, args *hashArgs) (any, error) {
	return digestOf(env.Host, localPath(env, args.Path), args.Form)
}

func getSum(env *states.Env, args *hashArgs) (any, error) {
	if !isFile(env.Host, localPath(env, args.Path)) {
		return "File not found", nil
	}
	return getHash(env, args)
}

func containsGlob(env *states.Env, args *struct {
	Path     string `arg:",required"`
	GlobExpr string `arg:",required"`
},
) (any, error) {
	text, err := readText(env.Host, localPath(env, args.Path))
	return err == nil && text != "" && pyre.Glob(args.GlobExpr, text), nil
}

func seekRead(env *states.Env, args *struct {
	Path   string `arg:",required"`
	Size   int    `arg:",required"`
	Offset int    `arg:",required"`
},
) (any, error) {
	path := localPath(env, args.Path)
	if args.Size > value.MaxBytes {
		return nil, value.ErrTooLong
	}
	if hasType(env.Host, path, fs.ModeNamedPipe) {
		return nil, fmt.Errorf("%s is a pipe, which has no offsets", path)
	}
	file, err := env.Host.Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	data, err := io.ReadAll(io.NewSectionReader(file, int64(args.Offset), int64(max(args.Size, 0))))
	return value.Bytes(data), err
}

func extractHash(env *states.Env, args *struct {
	HashFn                           string `arg:",required"`
	HashType                         string `default:"sha256"`
	FileName, Source, SourceHashName string
},
) (any, error) {
	listing, err := readText(env.Host, localPath(env, args.HashFn))
	wanted := checksum.Wanted{Name: args.SourceHashName, Target: args.FileName, URL: args.Source, Type: args.HashType}
	sum := checksum.Find(listing, wanted)
	if sum.Digest == "" {
		return nil, err
	}
	return value.NewDict("hsum", sum.Digest, "hash_type", sum.Type), nil
}

func sourceList(env *states.Env, args *struct {
	Source     any    `arg:",required"`
	SourceHash any    `arg:",required"`
	Saltenv    string `arg:",required"`
},
) (any, error) {
	url, ownHash, err := source.Choose(inSaltenv(env, args.Saltenv), args.Source, "")
	if ownHash != "" {
		return value.Tuple{url, ownHash}, err
	}
	return value.Tuple{url, args.SourceHash}, err
}

func checkHash(env *states.Env, args *struct {
	Path     string `arg:",required"`
	FileHash string `arg:",required"`
},
) (any, error) {
	sum, err := checksum.Parse(strings.Replace(args.FileHash, ":", "=", 1))
	if err != nil {
		return nil, err
	}
	digest, err := digestOf(env.Host, localPath(env, args.Path), sum.Type)
	return digest == sum.Digest, err
}

func getSourceSum(env *states.Env, args *struct {
	FileName, Source, SourceHash, SourceHashName string
	Saltenv                                      string `default:"base"`
	VerifySSL                                    bool   `default:"true"`
	source.Signing
},
) (any, error) {
	verification := source.Verification{
		SourceHash:     args.SourceHash,
		SourceHashName: args.SourceHashName,
		VerifySSL:      args.VerifySSL,
		Signing:        args.Signing,
	}
	sum, err := verification.Sum(inSaltenv(env, args.Saltenv), args.Source, args.FileName)
	return value.NewDict("hash_type", sum.Type, "hsum", sum.Digest), err
}

func inSaltenv(env *states.Env, saltenv string) *states.Env {
	derived := *env
	derived.Saltenv = saltenv
	return &derived
}

func getDiff(env *states.Env, args *struct {
	File1                    string `arg:",required"`
	File2                    string `arg:",required"`
	Saltenv                  string `default:"base"`
	ShowFilenames            bool   `default:"true"`
	ShowChanges              bool   `default:"true"`
	Template                 bool
	SourceHash1, SourceHash2 bind.Ignored // Salt uses them only to spare a download
},
) (any, error) {
	env = inSaltenv(env, args.Saltenv)
	first, errFirst := source.Read(env, args.File1)
	second, errSecond := source.Read(env, args.File2)
	old := string(first)
	updated := string(second)
	err := errors.Join(errFirst, errSecond)
	switch {
	case err != nil || old == updated:
		return "", err
	case args.Template && env.Opts.Flag("obfuscate_templates"):
		return obfuscatedDiff, nil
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
