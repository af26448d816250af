package file

import (
	"cmp"
	"runtime"

	"formula/states"
	"formula/states/internal/shared/filemode"
	"formula/states/internal/shared/source"
)

// unsettled returns the files that may need work. On a converged host that is none, and finding so is nearly all of
// the state's cost, so it is done on every core, and without the many steps of file.managed.
func (r *recurseArgs) unsettled(env *states.Env, files []servedItem) []servedItem {
	like := r.managed(servedItem{})
	wanted, err := r.access(env, like.fixedMode())
	// Whatever is wrong with the arguments, each file's own check reports it.
	if cmp.Or(err, r.Validate(), r.ValidateSigning()) != nil || r.IsOn() || r.Attrs != nil {
		return files
	}
	keepsMode := like.keepsMode()
	isSettled := make([]bool, len(files))
	inParallel(len(files), runtime.GOMAXPROCS(0), func(i int) {
		isSettled[i] = env.Context.Err() == nil && isExactCopy(env, files[i], wanted, keepsMode)
	})
	var others []servedItem
	for i, file := range files {
		if !isSettled[i] {
			others = append(others, file)
		}
	}
	return others
}

// isExactCopy says whether a regular file has the content, the owner and the mode wanted. When in doubt it says no.
func isExactCopy(env *states.Env, file servedItem, wanted access, keepsMode bool) bool {
	info, err := env.Host.Lstat(file.path)
	if err != nil || !info.Mode().IsRegular() {
		return false
	}
	content := source.Served(env, file.File, "")
	if keepsMode {
		wanted.mode = new(filemode.Bits(content.Mode))
	}
	if wanted.differences(info) != nil {
		return false
	}
	same, err := hasContent(env.Host, file.path, info, content)
	return same && err == nil
}
