package rsync

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"formula/jinja/value"
	"formula/states"
	"formula/states/host"
	"formula/states/internal/shared/tool"
)

// itemFormat has rsync name all that it changes. By itself -v leaves out a file whose mode or owner alone changes.
const (
	itemMark   = "item: "
	itemFormat = "--out-format=" + itemMark + "%i %n%L"
)

type synchronizedState struct {
	Name   string `arg:",required"`
	Source string `arg:",required"`
	options
	Prepare        bool
	AdditionalOpts []string
}

func init() {
	states.Register(states.Spec[synchronizedState]{
		Name:  "rsync.synchronized",
		Doc:   "Makes a folder a copy of another, with rsync.",
		Check: checkSynchronized,
		Manages: func(_ *states.Env, a *synchronizedState) states.Managed {
			if isRemote(a.Name) {
				return states.ManagesResource(a.Name)
			}
			return states.ManagesPath(a.Name, states.Tree)
		},
	})
}

// isRemote says whether rsync takes a path for one on another host: it has a colon before any slash.
func isRemote(path string) bool {
	first, _, _ := strings.Cut(path, "/")
	return strings.Contains(first, ":")
}

func checkSynchronized(env *states.Env, a *synchronizedState) (states.Plan, error) {
	_, err := env.Host.Stat(a.Name)
	missing := err != nil && !isRemote(a.Name)
	if missing && !a.Force && !a.Prepare {
		return states.Plan{}, fmt.Errorf("Destination directory %s was not found.", a.Name)
	}
	call := &rsyncCall{Src: a.Source, Dst: a.Name, options: a.options, AdditionalOpts: a.AdditionalOpts}
	if !isRemote(a.Name) {
		call.Dst = env.Host.Path(a.Name)
	}
	command, err := call.command(env)
	if err != nil {
		return states.Plan{}, err
	}
	// A dry run that fails is no reason to stop: in test mode, an earlier state may have left the source unmade.
	exit, err := tool.Tool{}.Ask(env, command.argv(itemFormat, "--dry-run")...)
	if err != nil {
		return states.Plan{}, err
	}
	preview := parseReport(exit.Stdout)
	if exit.Code == 0 && !missing && preview.summary != "" && preview.changes() == nil {
		return states.Settled("%s", strings.TrimSuffix(preview.summary, " (DRY RUN)")), nil
	}
	prediction := strings.TrimSpace(preview.summary + "\n" + exit.Stderr)
	if call.Dryrun {
		return states.Predict(prediction, nil, nil), nil
	}
	return states.Predict(prediction, nil, func(w host.Writer) (states.Result, error) {
		if missing && a.Prepare {
			if err := w.MakeDirs(a.Name, host.Attributes{}); err != nil {
				return states.Result{}, err
			}
		}
		exit, err := tool.Tool{}.Run(env, w, command.argv(itemFormat)...)
		if err == nil && exit.Code != 0 {
			err = errors.New(cmp.Or(exit.Stderr, exit.Err("rsync").Error()))
		}
		done := parseReport(exit.Stdout)
		return states.Changed(done.changes(), "%s", done.summary), err
	}), nil
}

// report is what rsync says that it did. With --quiet it has nothing, not even a summary.
type report struct {
	copied, deleted []string
	summary         string
}

func parseReport(output string) (r report) {
	var summary []string
	for line := range strings.SplitSeq(output, "\n") {
		item, isItem := strings.CutPrefix(line, itemMark)
		const codeLength = len("YXcstpoguax ")
		switch {
		case isItem && strings.HasPrefix(item, "*deleting"):
			r.deleted = append(r.deleted, item[min(codeLength, len(item)):])
		case isItem && len(item) > codeLength && strings.TrimSpace(item[2:codeLength]) != "": // -ii lists the unchanged
			r.copied = append(r.copied, item[codeLength:])
		case strings.HasPrefix(line, "sent ") || strings.HasPrefix(line, "total size is "):
			summary = append(summary, "- "+strings.ReplaceAll(line, "  ", "\n- "))
		}
	}
	r.summary = strings.Join(summary, "\n")
	return r
}

func (r report) changes() *value.Dict {
	if len(r.copied)+len(r.deleted) == 0 {
		return nil
	}
	lines := func(names []string) string {
		return cmp.Or(strings.Join(slices.Sorted(slices.Values(names)), "\n"), "N/A")
	}
	return value.NewDict("copied", lines(r.copied), "deleted", lines(r.deleted))
}
