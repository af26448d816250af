package docker

import (
	"errors"
	"fmt"
	"net/http"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"formula/jinja/bind"
	"formula/jinja/json"
	"formula/jinja/value"
	"formula/states"
	"formula/states/host"
	"formula/states/internal/shared/source"
	"formula/states/internal/shared/tool"
)

// longestTransfer limits a pull, a build or a load.
const longestTransfer = 2 * time.Hour

type imageArgs struct {
	Target
	Tag, Build, Load string
	Force            bool
	InsecureRegistry bind.Ignored // the daemon's own settings decide that
	ClientTimeout    bind.Ignored
	Dockerfile       string
	SLS              bind.Unsupported `arg:"sls"`
	Kwargs           *value.Dict      // cache and buildargs
	Extra            *value.Dict      `arg:",extra"`
}

type imageAbsentArgs struct {
	Name   string
	Images []string
	Force  bool
}

func init() {
	register("docker_image.present", "Pulls, builds or loads an image that is missing.", checkImage,
		func(e *engine, a *imageArgs) (states.Plan, error) {
			a.Force = true
			return checkImage(e, a)
		})
	register("docker_image.absent", "Removes images.", checkImageAbsent, nil)
}

// image is nil if there is none. A short name gets its tag, or the daemon would also take it for the start of an ID.
func (e *engine) image(name string) (*value.Dict, error) {
	if len(name) < shortID && !strings.Contains(name, ":") {
		name += ":latest"
	}
	found, err := e.get(at("images", name, "json"))
	if isMissing(err) {
		return nil, nil
	}
	return found, err
}

func shortIDOf(image *value.Dict) string {
	id := strings.TrimPrefix(image.Text("Id"), "sha256:")
	return id[:min(shortID, len(id))]
}

// command runs docker against the same daemon.
func (e *engine) command(w host.Writer, variables []string, arguments ...string) (string, error) {
	docker := tool.Tool{Timeout: longestTransfer, Env: append(variables, "DOCKER_HOST="+e.address)}
	return docker.Do(e.env, w, append([]string{"docker"}, arguments...)...)
}

// pull returns Salt's account of the layers, and the image.
func (e *engine) pull(w host.Writer, name string) (account, image *value.Dict, err error) {
	began := time.Now()
	output, err := e.command(w, nil, "pull", "--", name)
	if err != nil {
		return nil, nil, err
	}
	account = value.NewDict("Time_Elapsed", time.Since(began).Seconds(), "retcode", 0)
	layers := value.NewDict()
	add := func(key, id string) { layers.Set(key, value.NewList(append(value.OneOrMany(layers.Get(key)), id)...)) }
	for line := range strings.SplitSeq(output, "\n") {
		switch subject, status, _ := strings.Cut(line, ": "); {
		case subject == "Status":
			account.Set("Status", status)
		case status == "Pull complete":
			add("Pulled", subject)
		case status == "Already exists":
			add("Already_Pulled", subject)
		}
	}
	if layers.Len() > 0 {
		account.Set("Layers", layers)
	}
	image, err = e.image(name)
	return account, image, err
}

func checkImage(e *engine, a *imageArgs) (states.Plan, error) {
	switch {
	case a.Build != "" && a.Load != "":
		return states.Plan{}, errors.New("Only one of 'build', 'load', or 'sls' is permitted.")
	case a.Tag == "" && a.Build+a.Load != "":
		return states.Plan{}, errors.New(
			"The 'tag' argument is required if any one of 'build', 'load', or 'sls' is used.")
	case a.Tag != "":
		a.Name += ":" + a.Tag
	}
	old, err := e.image(a.Name)
	if err != nil || old != nil && !a.Force {
		return states.Settled("Image %s already present", a.Name), err
	}
	done, fetch := "pulled", a.pull
	if a.Build != "" {
		done, fetch = "built", a.build
	} else if a.Load != "" {
		done, fetch = "loaded", a.load
	}
	return states.Predict("Image "+a.Name+" will be "+done, nil, func(w host.Writer) (states.Result, error) {
		changes, err := fetch(e, w)
		if err != nil {
			return states.Result{}, fmt.Errorf("Image %s could not be %s: %w", a.Name, done, err)
		}
		image, err := e.image(a.Name)
		if err != nil || image.Text("Id") == old.Text("Id") {
			return states.Changed(nil, "Image '%s' was %s, but there were no changes", a.Name, done), err
		}
		if done != "pulled" {
			changes.Set("Id", shortIDOf(image))
		}
		return states.Changed(changes, "Image '%s' was %s", a.Name, done), nil
	}), nil
}

func (a *imageArgs) pull(e *engine, w host.Writer) (*value.Dict, error) {
	account, _, err := e.pull(w, a.Name)
	return account, err
}

// build hands the values of buildargs over as variables, since they may be passwords.
func (a *imageArgs) build(e *engine, w host.Writer) (*value.Dict, error) {
	arguments := []string{"build", "--quiet", "--force-rm", "--tag=" + a.Name}
	if a.Dockerfile != "" {
		file := a.Dockerfile
		if !filepath.IsAbs(file) && filepath.IsAbs(a.Build) {
			file = filepath.Join(a.Build, file)
		}
		arguments = append(arguments, "--file="+file)
	}
	if a.Kwargs.Get("cache") == false {
		arguments = append(arguments, "--no-cache")
	}
	var variables []string
	for name, v := range a.Kwargs.Child("buildargs").All() {
		arguments = append(arguments, "--build-arg="+value.Str(name))
		variables = append(variables, value.Str(name)+"="+value.Str(v))
	}
	_, err := e.command(w, variables, append(arguments, "--", a.Build)...)
	return value.NewDict("Image", value.NewList(a.Name)), err
}

// load gives the state's name to the one image of an archive.
func (a *imageArgs) load(e *engine, w host.Writer) (*value.Dict, error) {
	archive, err := source.Fetch(e.env, source.Request{URL: a.Load})
	if err != nil {
		return nil, err
	}
	path, remove, err := tool.Tool{}.Stage(e.env, archive, "")
	if err != nil {
		return nil, err
	}
	defer remove()
	output, err := e.command(w, nil, "load", "--quiet", "--input="+path)
	if err != nil {
		return nil, err
	}
	var loaded []string
	for line := range strings.SplitSeq(output, "\n") {
		if label, name, _ := strings.Cut(line, ": "); strings.HasPrefix(label, "Loaded image") {
			loaded = append(loaded, name)
		}
	}
	if !slices.Contains(loaded, a.Name) {
		if len(loaded) != 1 {
			return nil, fmt.Errorf("%s holds %d images, and none has that name", a.Load, len(loaded))
		}
		repository, tag := cutLastColon(a.Name)
		err = e.do(w, at("images", loaded[0], "tag").with("repo", repository, "tag", tag))
	}
	return value.NewDict("Path", a.Load, "Image", a.Name), err
}

func checkImageAbsent(e *engine, a *imageAbsentArgs) (states.Plan, error) {
	names := a.Images
	if names == nil {
		names = []string{a.Name}
	}
	var found []string
	for _, name := range names {
		image, err := e.image(name)
		if err != nil {
			return states.Plan{}, err
		}
		if tagged := name + ":latest"; value.Index(value.OneOrMany(image.Get("RepoTags")), tagged) >= 0 {
			name = tagged
		}
		if image != nil {
			found = append(found, name)
		}
	}
	if found == nil && len(names) == 1 {
		return states.Settled("Image %s is not present", names[0]), nil
	} else if found == nil {
		return states.Settled("All specified images are not present"), nil
	}
	prediction, success := "Image %s will be removed", "Image %s was removed"
	if len(found) > 1 {
		prediction, success = "The following images will be removed: %s", "The following images were removed: %s"
	}
	listed := strings.Join(found, ", ")
	return states.Predict(fmt.Sprintf(prediction, listed), nil, func(w host.Writer) (states.Result, error) {
		changes, err := e.removeImages(w, found, a.Force)
		return states.Changed(changes, success, listed), err
	}), nil
}

// removeImages returns the tags and the layers that went, or nil if none did.
func (e *engine) removeImages(w host.Writer, names []string, force bool) (changes *value.Dict, err error) {
	layers, tags := value.NewList(), value.NewList()
	for _, name := range names {
		answer, err := e.change(w, http.MethodDelete, at("images", name).with("force", fmt.Sprint(force)), nil)
		if err != nil {
			return changes, fmt.Errorf("Failed to remove image %s: %w", name, err)
		}
		events, _ := json.Load(string(answer)) // the image is gone, whatever the account of it
		for _, event := range dicts(events) {
			layers.Append(value.OneOrMany(event.Get("Deleted"))...)
			tags.Append(value.OneOrMany(event.Get("Untagged"))...)
		}
		changes = value.NewDict("Layers", layers, "Tags", tags, "retcode", 0)
	}
	return changes, nil
}
