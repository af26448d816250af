package file

import (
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
	return states.Predict("File will be cached: "+source.Redact(args.Name), nil, func(host.Writer) (states.Result, error) {
		if !source.IsRemote(args.Name) {
			_, err := source.Fetch(env, request)
			return done(err, nil, "File %s is present on the minion", args.Name)
		}
		return download(env, request)
	}), nil
}

func download(env *states.Env, request source.Request) (states.Result, error) {
	path, err := source.CachePath(env, request.URL)
	if err != nil {
		return states.Result{}, err
	}
	hashType := request.Sum.Type
	if hashType == "" {
		hashType = "sha256"
	}
	var old any
	if digest, err := source.Digest(path, hashType); err == nil {
		old = digest
	}
	if _, err := source.Fetch(env, request); err != nil {
		return states.Result{}, err
	}
	digest, err := source.Digest(path, hashType)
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
	if !source.IsRemote(args.Name) || err != nil || !exists(path) {
		return states.Settled("%s is not cached", source.Redact(args.Name)), nil
	}
	changes := value.NewDict("deleted", true)
	return states.Predict(path+" will be deleted", changes, func(host.Writer) (states.Result, error) {
		return done(source.Forget(env, args.Name), changes, "%s was deleted", path)
	}), nil
}
