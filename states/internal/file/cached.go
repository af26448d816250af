package file

import (
	"cmp"
	"errors"
	"fmt"

	"formula/jinja/value"
	"formula/states"
	"formula/states/host"
	"formula/states/internal/shared/source"
)

func init() {
	states.Register(states.Spec[cachedArgs]{
		Name:    "file.cached",
		Doc:     "Downloads a URL to the cache and verifies it; for any other source, checks that it is there.",
		Check:   checkCached,
		Manages: cachedManages,
	})
	states.Register(states.Spec[nameArgs]{
		Name:    "file.not_cached",
		Doc:     "Removes a URL's download from the cache.",
		Check:   checkNotCached,
		Manages: managesNothing,
	})
}

type cachedArgs struct {
	Name string `arg:",required"`
	source.Verification
}

func cachedManages(_ *states.Env, args *cachedArgs) states.Managed {
	return states.Managed{Sources: append(args.Declare(), states.Source{URLs: []string{args.Name}})}
}

func checkCached(env *states.Env, args *cachedArgs) (states.Plan, error) {
	request, err := args.Request(env, args.Name, "")
	if err != nil {
		return states.Plan{}, err
	}
	request.Reuse = false
	comment := "File will be cached: " + source.Redact(args.Name)
	return states.Predict(comment, nil, func(host.Writer) (states.Result, error) {
		if !source.IsRemote(args.Name) {
			file, err := source.Fetch(env, request)
			if err == nil {
				err = args.CheckSignature(env, file)
			}
			return done(err, nil, "File %s is present on the minion", args.Name)
		}
		return args.download(env, request)
	}), nil
}

func (c *cachedArgs) download(env *states.Env, request source.Request) (states.Result, error) {
	path, err := source.CachePath(env, request.URL)
	if err != nil {
		return states.Result{}, err
	}
	hashType := cmp.Or(request.Sum.Type, "sha256")
	var old any
	if digest, err := digestOf(env.Host, path, hashType); err == nil {
		old = digest
	}
	file, err := source.Fetch(env, request)
	if err == nil {
		err = c.CheckSignature(env, file)
	}
	if err != nil {
		if file != nil { // a later state would take it from the cache for good
			err = errors.Join(err, source.Forget(env, request.URL))
		}
		return states.Result{}, err
	}
	digest, err := file.Digest(hashType)
	path = source.HideQuery(path, request.URL)
	result := states.Result{Comment: "File is cached to " + path}
	if request.Sum.Digest != "" {
		result.Comment = fmt.Sprintf("File is already cached to %s with hash %s", path, digest)
	}
	if old != digest {
		result.Changes = value.NewDict("hash", value.NewDict("old", old, "new", digest))
	}
	return result, err
}

func checkNotCached(env *states.Env, args *nameArgs) (states.Plan, error) {
	path, err := source.CachePath(env, args.Name)
	if !source.IsRemote(args.Name) || err != nil || !exists(env.Host, path) {
		return states.Settled("%s is not cached", source.Redact(args.Name)), nil
	}
	path = source.HideQuery(path, args.Name)
	changes := value.NewDict("deleted", true)
	return states.Predict(path+" will be deleted", changes, func(host.Writer) (states.Result, error) {
		return done(source.Forget(env, args.Name), changes, "%s was deleted", path)
	}), nil
}
