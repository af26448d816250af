package file

import (
	"cmp"
	"errors"
	"fmt"
	"strings"

	"formula/jinja/bind"
	"formula/jinja/value"
	"formula/states"
	"formula/states/internal/shared/accumulator"
	"formula/states/internal/shared/filemode"
	"formula/states/internal/shared/source"
)

func init() {
	states.Register(states.Spec[managedArgs]{
		Name:    "file.managed",
		Doc:     "Gives a file its content, from a source, a template or inline text, and its owner and mode.",
		Check:   checkManaged,
		Lacks:   lacksEncoding,
		Manages: managedManages,
		Outputs: managedOutputs,
	})
}

type managedArgs struct {
	Name   string `arg:",required"`
	Source any
	Inline
	Mode     any
	Makedirs bool
	Ownership
	Placing
	Beacon bind.Unsupported
	Extra  *value.Dict `arg:",extra"` // the template's variables
}

// Placing is the arguments that file.recurse hands on to file.managed for each of its files.
type Placing struct {
	source.Verification
	source.Templating
	Checking
	Attrs      *string
	Create     bool `default:"true"`
	KeepSource bool `default:"true"`
	DirMode    any
	Replace    bool `default:"true"`
	Backup     string
	Showing
	NewFileDiff bool
	Ignoring
	FollowSymlinks bool `default:"true"`
	Selinux        bind.Unsupported
}

func managedManages(env *states.Env, m *managedArgs) states.Managed {
	hasSource := value.Truth(m.Source)
	use := states.EditedFile
	if m.Replace && (hasSource || m.Contents != nil || m.ContentsPillar != nil || m.ContentsGrains != nil) {
		use = states.WholeFile
	}
	managed := managesPath(env, m.Name, use)
	if hasSource {
		url, _ := value.AsText(m.Source)
		content := m.Templating.Declare(m.Source, m.variables(env, m.Name, url))
		managed.Sources = append([]states.Source{content}, m.Verification.Declare()...)
	}
	return managed
}

func checkManaged(env *states.Env, args *managedArgs) (states.Plan, error) {
	plan, err := args.plan(env)
	if args.Extra.Has("file_mode") {
		plan = warned(plan, "The 'file_mode' argument will be ignored. "+
			"Please use 'mode' instead to set file permissions.")
	}
	return plan, err
}

func (m *managedArgs) plan(env *states.Env) (states.Plan, error) {
	inline, err := m.inlineContent(env)
	if err != nil {
		return states.Plan{}, err
	}
	if path := localPath(env, m.Name); !m.Create && !isFile(env.Host, path) {
		return states.Settled("File %s is not present and is not set for creation", path), nil
	}
	f, err := m.wanted(env)
	if err != nil {
		return states.Plan{}, err
	}
	f.content = inline
	plan, err := m.planContent(env, f)
	return f.access.needingAccounts(plan), err
}

func (m *managedArgs) planContent(env *states.Env, f *wantedFile) (states.Plan, error) {
	hasSource := value.Truth(m.Source)
	if f.found != nil && (!m.Replace || f.content == nil && !hasSource) {
		return f.planAccessOnly()
	}
	if !hasSource {
		return f.plan()
	}
	return m.planFromSource(env, f)
}

func (m *managedArgs) wanted(env *states.Env) (f *wantedFile, err error) {
	f = &wantedFile{
		env:      env,
		attrs:    m.Attrs,
		makedirs: m.Makedirs,
		isHidden: m.hidesContent(),
		showsNew: m.NewFileDiff,
		ignoring: m.Ignoring,
		backup:   m.Backup,
	}
	if value.Truth(m.Signature) {
		f.approve = func(content *source.File) error { return m.CheckSignature(env, content) }
	}
	f.access, err = m.access(env, m.fixedMode())
	if err != nil {
		return nil, err
	}
	f.path, err = targetPath(env, m.Name)
	if err != nil {
		return nil, err
	}
	f.dirMode, err = filemode.Parse(m.DirMode)
	if err != nil && m.Makedirs {
		return nil, err
	}
	if err := f.look(m.FollowSymlinks); err != nil {
		return nil, err
	}
	if f.found != nil && f.found.IsDir() {
		return nil, fmt.Errorf("Specified target %s is a directory", f.path)
	}
	f.writing = m.hook(env)
	return f, cmp.Or(m.Validate(), m.ValidateSigning())
}

func (m *managedArgs) planFromSource(env *states.Env, f *wantedFile) (states.Plan, error) {
	url, hash, err := source.Choose(env, m.Source, m.SourceHash)
	if err != nil {
		return states.Plan{}, fmt.Errorf("Unable to manage file: %w", err)
	}
	m.SourceHash = hash
	request, err := m.Request(env, url, f.path)
	if err != nil {
		return states.Plan{}, err
	}
	if m.alreadyHas(f, request) {
		return f.planAccessOnly()
	}
	file, err := source.Fetch(env, request)
	var mismatch error // Salt's test mode overlooks it, since an earlier state may be about to update the source
	if _, ok := errors.AsType[*source.MismatchError](err); ok {
		if !m.IsOn() || source.IsRemote(url) {
			mismatch = err
		}
	} else if err != nil {
		return states.Plan{}, err
	}
	if m.IsOn() && f.replaced == nil && file.Is(f.found) {
		return states.Plan{}, errors.New("Source file cannot be the same as destination")
	}
	if m.keepsMode() && !source.IsRemote(url) {
		f.access.mode = new(filemode.Bits(file.Mode))
	}
	f.content = file
	f.isSourced = true
	if mismatch == nil { // a template can run commands, so one that failed its check is never rendered
		f.content, err = m.render(env, file, f.path)
		if err != nil {
			return states.Plan{}, err
		}
	}
	plan, err := f.plan()
	if err != nil {
		if f.approve != nil { // with skip_verify, a download that was refused would be reused for good
			err = errors.Join(err, source.Forget(env, url))
		}
		return plan, source.WithoutQuery(err, url)
	}
	plan = failingWhenApplied(plan, mismatch)
	if !m.KeepSource {
		return thenForget(env, plan, url)
	}
	return plan, nil
}

// alreadyHas says whether the file has the source's hash, so that the source need not be fetched.
func (m *managedArgs) alreadyHas(f *wantedFile, request source.Request) bool {
	needsSource := m.IsOn() || m.keepsMode() && !source.IsRemote(request.URL)
	if request.Sum.Digest == "" || needsSource || f.found == nil || f.replaced != nil {
		return false
	}
	digest, err := digestOf(f.env.Host, f.path, request.Sum.Type)
	return err == nil && digest == request.Sum.Digest
}

func (m *managedArgs) render(env *states.Env, file *source.File, path string) (*source.File, error) {
	if !m.IsOn() {
		return file, nil
	}
	rendered, err := m.Render(env, file, m.variables(env, path, file.URL))
	if err != nil {
		return nil, fmt.Errorf("Unable to manage file: %w", err)
	}
	return rendered, nil
}

// variables are what the template is told about its state.
func (m *managedArgs) variables(env *states.Env, path, url string) *value.Dict {
	own := source.Variables(path, url)
	own.Set("user", m.user())
	own.Set("group", m.Group)
	if mode, _ := filemode.Parse(m.fixedMode()); mode != nil { // a bad one is reported elsewhere
		own.Set("mode", filemode.Format(*mode))
	}
	if m.Attrs != nil {
		own.Set("attrs", *m.Attrs)
	}
	if m.Owner != nil {
		own.Set("owner", m.Owner)
	}
	own.Update(m.Extra)
	own.Delete("env")
	if accumulated := accumulator.Of(env).Variable(path); accumulated != nil {
		own.Set("accumulator", accumulated)
	}
	return own
}

func (m *managedArgs) keepsMode() bool {
	text, _ := value.AsText(m.Mode)
	return strings.EqualFold(text, "keep")
}

func (m *managedArgs) fixedMode() any {
	if m.keepsMode() {
		return nil
	}
	return m.Mode
}

func managedOutputs(env *states.Env, m *managedArgs) ([]states.Output, error) {
	output := states.Output{Path: m.Name, Hidden: m.hidesContent()}
	mode, err := filemode.Parse(m.fixedMode())
	if err != nil {
		return nil, err
	}
	if mode != nil {
		output.Mode = *mode
	}
	content, err := m.inlineContent(env)
	if err != nil {
		return nil, err
	}
	if value.Truth(m.Source) {
		content, err = m.offlineContent(env, &output)
		if content == nil {
			return nil, err
		}
	}
	if content == nil && !m.Create {
		return nil, nil
	}
	if content != nil {
		output.Content, err = content.Read()
	}
	return []states.Output{output}, err
}

// offlineContent is nil for a source that is not in the file roots, since only the real host can tell what it holds.
func (m *managedArgs) offlineContent(env *states.Env, output *states.Output) (*source.File, error) {
	url, _, err := source.ChooseOffline(env, m.Source, "")
	if err != nil || !strings.HasPrefix(url, "salt://") {
		return nil, err
	}
	file, err := source.Fetch(env, source.Request{URL: url})
	if err != nil {
		return nil, err
	}
	output.Source = url
	if m.keepsMode() {
		output.Mode = filemode.Bits(file.Mode)
	}
	return m.render(env, file, m.Name)
}
