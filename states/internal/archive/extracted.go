package archive

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"formula/jinja/bind"
	"formula/jinja/value"
	"formula/states"
	"formula/states/host"
	"formula/states/internal/shared/checksum"
	"formula/states/internal/shared/home"
	"formula/states/internal/shared/source"
)

func init() {
	states.Register(states.Spec[extractedArgs]{
		Name:    "archive.extracted",
		Doc:     "Unpacks a tar or zip archive into a folder, if any of its members is missing there.",
		Check:   checkExtracted,
		Manages: extractedManages,
	})
}

type extractedArgs struct {
	Name   string `arg:",required"`
	Source any    `arg:",required"`
	source.Verification
	SourceHashUpdate    bool
	SkipFilesListVerify bool
	Password            string
	Options             *string
	ListOptions         bind.Ignored // the compression is told by the file's first bytes
	Force               bool
	Overwrite           bool
	Clean               bool
	CleanParent         bool
	User, Group         any
	IfMissing           string
	TrimOutput          any
	UseCmdUnzip         *bool
	ExtractPerms        bool `default:"true"`
	EnforceToplevel     bool `default:"true"`
	EnforceOwnershipOn  string
	ArchiveFormat       string
	KeepSource          *bool
	Keep                bool `default:"true"` // an old spelling of keep_source
	Excludes            bind.Unsupported
	Extra               *value.Dict `arg:",extra"`
}

// extraction is one archive.extracted at work.
type extraction struct {
	*extractedArgs
	archive
	folder   string // ends in a slash
	url      string
	sum      checksum.Sum
	owner    host.Attributes
	options  []string
	contents listing

	misfits  []string // members that exist with another type
	reason   string   // why it is extracted, to end a sentence
	isNeeded bool
}

func extractedManages(_ *states.Env, args *extractedArgs) states.Managed {
	managed := states.ManagesPath(filepath.Clean(args.Name), states.Tree)
	managed.Sources = append([]states.Source{source.Templating{}.Declare(args.Source, nil)}, args.Declare()...)
	return managed
}

func checkExtracted(env *states.Env, args *extractedArgs) (states.Plan, error) {
	x := &extraction{extractedArgs: args, folder: strings.TrimRight(args.Name, "/") + "/"}
	x.env, x.password = env, args.Password
	if err := x.validate(); err != nil {
		return states.Plan{}, err
	}
	if _, err := os.Stat(x.IfMissing); err == nil {
		return states.Settled("Path %s exists", x.IfMissing), nil
	}
	if err := x.resolve(); err != nil {
		return states.Plan{}, err
	}
	shown := source.Redact(x.url)
	if x.SkipFilesListVerify && x.sum.Digest != "" && x.recordedSum() == x.sum.Digest {
		return states.Settled("Archive %s existing source sum is the same as the expected one and "+
			"skip_files_list_verify argument was set to True. Extraction is not needed", shown), nil
	}
	if _, isLocal := source.LocalPath(x.env, x.url); env.Test && !isLocal {
		comment := "Archive " + shown + " would be cached (if necessary) and checked to discover if extraction is needed"
		return states.Plan{Result: states.Result{Status: states.Pending, Comment: comment}}, nil
	}
	if err := x.fetch(); err != nil {
		return states.Plan{}, err
	}
	return x.plan()
}

func (x *extraction) validate() error {
	info, _ := os.Stat(strings.TrimSuffix(x.folder, "/"))
	isRelative := func(path string) bool { return path != "" && !filepath.IsAbs(path) }
	switch {
	case !filepath.IsAbs(x.Name):
		return fmt.Errorf("%s is not an absolute path", x.Name)
	case info != nil && !info.IsDir():
		return fmt.Errorf("%s exists and is not a directory", strings.TrimSuffix(x.folder, "/"))
	case isRelative(x.IfMissing):
		return errors.New("Value for 'if_missing' is not an absolute path")
	case x.EnforceOwnershipOn != "" && !strings.HasPrefix(filepath.Clean(x.EnforceOwnershipOn)+"/", strings.TrimSuffix(filepath.Clean(x.folder), "/")+"/"):
		return fmt.Errorf("Value for 'enforce_ownership_on' must be an absolute path within %s", x.folder)
	case x.SkipFilesListVerify && x.SkipVerify:
		return errors.New(`Only one of "skip_files_list_verify" and "skip_verify" can be set to True`)
	case x.Clean && x.CleanParent:
		return errors.New("Only one of 'clean' and 'clean_parent' can be set to True")
	}
	return nil
}

// resolve works out all that needs no archive.
func (x *extraction) resolve() (err error) {
	x.owner, err = findOwner(x.User, x.Group)
	if err != nil {
		return err
	}
	x.url, x.SourceHash, err = source.Choose(x.env, x.Source, x.SourceHash)
	if err != nil {
		return err
	}
	if x.url == "" {
		return errors.New("the source is empty")
	}
	if path, isLocal := source.LocalPath(x.env, x.url); isLocal {
		x.url = home.Expand(x.env, path)
	}
	x.format, err = findFormat(x.ArchiveFormat, x.url)
	if err != nil {
		return err
	}
	if x.Options != nil {
		x.options, err = host.Split(*x.Options)
		if err != nil {
			return fmt.Errorf("options: %w", err)
		}
	}
	switch {
	case x.format != "zip" && x.password != "":
		return errors.New("The 'password' argument is only supported for zip archives")
	case x.format == "zip" && x.options != nil && x.UseCmdUnzip != nil && !*x.UseCmdUnzip:
		return errors.New("'use_cmd_unzip' cannot be False when 'options' are given")
	case x.SourceHash != "":
		x.sum, err = x.Sum(x.env, x.url, "")
	}
	return err
}

// fetch finds the archive and lists it. A local one is verified only if it is to be extracted.
func (x *extraction) fetch() error {
	request := source.Request{URL: x.url, ETag: x.UseEtag, Insecure: !x.VerifySSL}
	if source.IsRemote(x.url) && x.SourceHash == "" {
		if _, err := x.Request(x.env, x.url, ""); err != nil {
			return err
		}
	}
	if source.IsRemote(x.url) && !x.SkipVerify {
		request.Sum = x.sum
	}
	file, err := source.Fetch(x.env, request)
	if err == nil && strings.HasPrefix(x.url, "salt://") && !x.SkipVerify {
		err = file.Verify(x.sum)
	}
	if err == nil {
		err = x.CheckSignature(x.env, file)
	}
	if err != nil {
		return err
	}
	x.path, err = file.OnDisk(x.env)
	if err != nil {
		return err
	}
	x.contents, err = x.list(strippedParts(x.options))
	if err != nil {
		return fmt.Errorf("Unable to list contents of %s as %s: %w", source.Redact(x.url), x.format, err)
	}
	if x.EnforceToplevel && (len(x.contents.topFolders()) > 1 || len(withSlashes(0, x.contents.files)) > 0) {
		return errors.New("Archive does not have a single top-level directory. To allow this archive to be extracted, set 'enforce_toplevel' to False.")
	}
	return nil
}

func (x *extraction) plan() (states.Plan, error) {
	if err := x.compare(); err != nil {
		return states.Plan{}, err
	}
	if !x.isNeeded {
		return x.planUnchanged()
	}
	if _, isLocal := source.LocalPath(x.env, x.url); isLocal && !x.SkipVerify {
		if _, err := source.Fetch(x.env, source.Request{URL: x.url, Sum: x.sum}); err != nil {
			return states.Plan{}, err
		}
	}
	comment := "Archive " + source.Redact(x.url) + " would be extracted to " + x.folder
	if x.Clean {
		comment += ", after cleaning destination path(s)"
	}
	return states.Predict(comment+x.reason, nil, x.apply), nil
}

func (x *extraction) planUnchanged() (states.Plan, error) {
	const comment = "All files in archive are already present"
	strays, err := x.wronglyOwned()
	if err != nil {
		return states.Plan{}, err
	}
	if strays == nil {
		if !x.env.Test {
			err = x.tidyCache()
		}
		return states.Settled(comment), err
	}
	changes := value.NewDict("updated ownership", true)
	return states.Predict(comment+". Ownership would be updated on one or more files/directories.", changes, func(w host.Writer) (states.Result, error) {
		return states.Changed(changes, comment), errors.Join(x.chown(w, strays), x.tidyCache())
	}), nil
}

func (x *extraction) apply(w host.Writer) (states.Result, error) {
	result := states.Changed(value.NewDict(), "%s extracted to %s%s", source.Redact(x.url), x.folder, x.reason)
	if err := x.makeWay(w, result.Changes); err != nil {
		return result, err
	}
	_, err := os.Stat(x.folder)
	isNew := err != nil
	if err := w.MakeDirs(x.folder, host.Attributes{UID: x.owner.UID}); err != nil {
		return result, err
	}
	names, err := x.extract(w)
	if err != nil {
		if isNew {
			err = errors.Join(err, w.RemoveAll(x.folder))
		}
		return result, err
	}
	strays, err := x.wronglyOwned()
	if strays != nil {
		result.Changes.Set("updated ownership", true)
	}
	if isNew {
		result.Changes.Set("directories_created", value.NewList(x.folder))
	}
	result.Changes.Set("extracted_files", value.ListOf(trimmed(names, x.TrimOutput, x.format == "zip")))
	return result, errors.Join(err, x.chown(w, strays), x.tidyCache())
}

func (x *extraction) extract(w host.Writer) (names []string, err error) {
	switch {
	case x.format == "tar" && x.Options != nil:
		return x.runTar(x.folder, x.options)
	case x.format == "zip" && (x.options != nil || x.UseCmdUnzip != nil && *x.UseCmdUnzip):
		return x.runUnzip(x.folder, x.options, nil)
	}
	names, err = x.unpack(w, x.folder, x.format == "tar" || x.ExtractPerms, nil)
	if err == nil && names == nil {
		err = errors.New("No files were extracted from " + source.Redact(x.url))
	}
	return names, err
}
