package archive

import (
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"path/filepath"
	"slices"
	"strings"

	"formula/jinja/bind"
	"formula/jinja/pyre"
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
	Excludes            any
	Extra               *value.Dict `arg:",extra"`
}

// extraction is one archive.extracted at work.
type extraction struct {
	*extractedArgs
	archive
	folder      string // the name, ending in a slash
	destination string // the same, unless the options send tar elsewhere
	url         string
	sum         checksum.Sum
	owner       host.Attributes
	options     []string

	file     *source.File
	expected listing  // what extracting makes, under the options
	record   *record  // nil if there is none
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
	x := &extraction{extractedArgs: args, archive: archive{env: env, password: args.Password}}
	x.folder = strings.TrimRight(args.Name, "/") + "/"
	if err := x.validate(); err != nil {
		return states.Plan{}, err
	}
	if _, err := env.Host.Stat(x.IfMissing); err == nil {
		return states.Settled("Path %s exists", x.IfMissing), nil
	}
	if err := x.resolve(); err != nil {
		return states.Plan{}, err
	}
	shown := source.Redact(x.url)
	x.record = x.ownRecord()
	_, err := env.Host.Stat(x.folder)
	if x.SkipFilesListVerify && x.sum.Digest != "" && x.record != nil && x.record.Digest == x.sum.Digest && err == nil {
		return states.Settled("Archive %s existing source sum is the same as the expected one and "+
			"skip_files_list_verify argument was set to True. Extraction is not needed", shown), nil
	}
	if x.isLocal() {
		return x.plan()
	}
	// As in Salt, a prediction does not wait for a download.
	comment := "Archive " + shown + " would be cached (if necessary) and checked to discover if extraction is needed"
	return states.Predict(comment, nil, x.fetchAndApply), nil
}

func (x *extraction) isLocal() bool {
	_, isLocal := source.LocalPath(x.env, x.url)
	return isLocal
}

func (x *extraction) fetchAndApply(w host.Writer) (states.Result, error) {
	plan, err := x.plan()
	if err == nil && plan.Apply != nil {
		plan.Result, err = plan.Apply(w)
	}
	if x.KeepSource != nil && !*x.KeepSource || x.KeepSource == nil && !x.Keep {
		err = errors.Join(err, source.Forget(x.env, x.url))
	}
	return plan.Result, source.WithoutQuery(err, x.url)
}

func (x *extraction) validate() error {
	name := strings.TrimSuffix(x.folder, "/")
	info, _ := x.env.Host.Stat(name)
	switch {
	case !filepath.IsAbs(x.Name):
		return fmt.Errorf("%s is not an absolute path", x.Name)
	case info != nil && !info.IsDir():
		return fmt.Errorf("%s exists and is not a directory", name)
	case x.IfMissing != "" && !filepath.IsAbs(x.IfMissing):
		return errors.New("Value for 'if_missing' is not an absolute path")
	case x.EnforceOwnershipOn != "" && !isWithin(x.EnforceOwnershipOn, x.folder):
		return fmt.Errorf("Value for 'enforce_ownership_on' must be an absolute path within %s", x.folder)
	case x.SkipFilesListVerify && x.SkipVerify:
		return errors.New(`Only one of "skip_files_list_verify" and "skip_verify" can be set to True`)
	case x.Clean && x.CleanParent:
		return errors.New("Only one of 'clean' and 'clean_parent' can be set to True")
	}
	return x.ValidateSigning()
}

// resolve works out all that needs no archive.
func (x *extraction) resolve() (err error) {
	x.owner, err = findOwner(x.env.Host, x.User, x.Group)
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
	x.destination = x.folder
	if folder := optionValue(x.options, "-C", "--directory"); x.format == "tar" && filepath.IsAbs(folder) {
		x.destination = strings.TrimRight(folder, "/") + "/"
	} else if x.format == "tar" && folder != "" {
		x.destination = filepath.Join(x.folder, folder) + "/"
	}
	switch {
	case x.format != "zip" && x.password != "":
		return errors.New("The 'password' argument is only supported for zip archives")
	case x.format != "zip" && x.Excludes != nil:
		return errors.New("'excludes' is only for zip archives: give tar --exclude in 'options'")
	case x.format == "zip" && x.options != nil && x.UseCmdUnzip != nil && !*x.UseCmdUnzip:
		return errors.New("'use_cmd_unzip' cannot be False when 'options' are given")
	case x.SourceHash != "":
		x.sum, err = x.Sum(x.env, x.url, "")
	}
	return err
}

// fetch finds the archive. A local one is checked against source_hash only if it is to be extracted.
func (x *extraction) fetch() (err error) {
	request := source.Request{URL: x.url, ETag: x.UseEtag, Insecure: !x.VerifySSL}
	if source.IsRemote(x.url) && x.SourceHash == "" {
		if _, err := x.Request(x.env, x.url, ""); err != nil {
			return err
		}
	}
	if source.IsRemote(x.url) && !x.SkipVerify {
		request.Sum = x.sum
	}
	x.file, err = source.Fetch(x.env, request)
	if err == nil && strings.HasPrefix(x.url, "salt://") && !x.SkipVerify {
		err = x.file.Verify(x.sum)
	}
	if err == nil {
		err = x.CheckSignature(x.env, x.file)
	}
	if err == nil {
		x.path, err = x.file.OnDisk(x.env)
	}
	return err
}

func (x *extraction) usesTar() bool { return x.format == "tar" && x.Options != nil }

func (x *extraction) usesUnzip() bool {
	return x.format == "zip" && (x.options != nil || x.UseCmdUnzip != nil && *x.UseCmdUnzip)
}

// listMembers finds what extracting would make.
func (x *extraction) listMembers() error {
	all, err := x.list()
	if err != nil {
		return fmt.Errorf("Unable to list contents of %s as %s: %w", source.Redact(x.url), x.format, err)
	}
	x.expected = all.stripped(strippedParts(x.options))
	if x.EnforceToplevel && (len(x.expected.topFolders()) > 1 || len(withSlashes(0, x.expected.of(0))) > 0) {
		return errors.New("Archive does not have a single top-level directory. " +
			"To allow this archive to be extracted, set 'enforce_toplevel' to False.")
	}
	excluded := commaSeparated(x.Excludes)
	maps.DeleteFunc(x.expected, func(name string, _ fs.FileMode) bool {
		matches := func(pattern string) bool { return name == pattern || x.usesUnzip() && pyre.Glob(pattern, name) }
		return slices.ContainsFunc(excluded, matches)
	})
	if x.usesUnzip() {
		x.expected = asUnzipped(x.expected, x.options)
	}
	if x.usesTar() {
		if listed := x.listByTar(x.options); listed != nil {
			x.expected = listed
		}
	}
	return nil
}

func (x *extraction) plan() (states.Plan, error) {
	if err := x.fetch(); err != nil {
		return states.Plan{}, err
	}
	if err := x.listMembers(); err != nil {
		return states.Plan{}, err
	}
	if x.record == nil {
		x.record = x.formerRecord()
	}
	if err := x.compare(); err != nil {
		return states.Plan{}, err
	}
	if !x.isNeeded {
		return x.planUnchanged()
	}
	if x.isLocal() && !x.SkipVerify {
		if err := x.file.Verify(x.sum); err != nil {
			return states.Plan{}, err
		}
	}
	comment := "Archive " + source.Redact(x.url) + " would be extracted to " + x.folder
	if x.Clean {
		comment += ", after cleaning destination path(s)"
	}
	return states.Predict(comment+x.reason, nil, x.apply), x.refuseOwnSource()
}

func (x *extraction) planUnchanged() (states.Plan, error) {
	const comment = "All files in archive are already present"
	strays, err := x.wronglyOwned()
	if err != nil {
		return states.Plan{}, err
	}
	changes := value.NewDict("updated ownership", true)
	plan := states.Predict(comment+". Ownership would be updated on one or more files/directories.", changes, nil)
	if strays == nil {
		plan = states.Settled(comment)
	}
	plan.Apply = func(w host.Writer) (states.Result, error) {
		return states.Changed(plan.Changes, comment), errors.Join(x.chown(w, strays), x.adopt())
	}
	return plan, nil
}
