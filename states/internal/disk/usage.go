// Package disk reports how full file systems are, and identifies, makes and resizes them.
package disk

import (
	"cmp"
	"fmt"
	"regexp"
	"strings"
	"sync"
	"time"

	"formula/jinja/value"
	"formula/states"
	"formula/states/internal/shared/tool"
)

// dfTimeout bounds the wait for a file server that does not answer.
const dfTimeout = time.Minute

type usageCall struct{ Args string }

func init() {
	states.RegisterFunction("disk.usage", "Returns the blocks of each mounted file system, as df does.",
		func(env *states.Env, a *usageCall) (any, error) { return usage(env, a.Args) })
	states.RegisterFunction("disk.inodeusage", "Returns the inodes of each mounted file system.", inodeUsage)
	states.RegisterFunction("disk.percent", "Says how full each mounted file system is, or one.", percent)
}

// row is a line of df, whose device and path may both hold spaces.
type row struct{ device, total, used, free, percent, path string }

var rowPattern = sync.OnceValue(func() *regexp.Regexp {
	const amount = ` +(-|-?\d[\d.]*[A-Za-z]?)`
	return regexp.MustCompile(`(?m)^(.+?)` + amount + amount + amount + ` +(-|\d+%) +(/.*)$`)
})

// df passes over a file system that it cannot read, though it then ends with an error.
func df(env *states.Env, function, flags string) (rows []row, err error) {
	if strings.Trim(flags, "aBhHiklPtTxv") != "" {
		return nil, fmt.Errorf("Invalid flag passed to %s", function)
	}
	exit, err := tool.Tool{Timeout: dfTimeout}.Ask(env, "df", "-P"+flags)
	for _, cells := range rowPattern().FindAllStringSubmatch(exit.Stdout, -1) {
		device := strings.Join(strings.Fields(cells[1]), " ") // with -T, its type follows
		rows = append(rows, row{device, cells[2], cells[3], cells[4], cells[5], cells[6]})
	}
	if rows == nil {
		err = cmp.Or(err, exit.Err("df"))
	}
	return rows, err
}

func usage(env *states.Env, flags string) (*value.Dict, error) {
	rows, err := df(env, "disk.usage", flags)
	byPath := value.NewDict()
	for _, r := range rows {
		byPath.Set(r.path, value.NewDict(
			"filesystem", r.device, "1K-blocks", r.total, "used", r.used, "available", r.free, "capacity", r.percent))
	}
	return byPath, err
}

func inodeUsage(env *states.Env, a *usageCall) (any, error) {
	rows, err := df(env, "disk.inodeusage", "i"+a.Args)
	byPath := value.NewDict()
	for _, r := range rows {
		byPath.Set(r.path, value.NewDict(
			"inodes", r.total, "used", r.used, "free", r.free, "use", r.percent, "filesystem", r.device))
	}
	return byPath, err
}

// percent gives an empty dict for a path that is no mount point, as Salt does.
func percent(env *states.Env, a *usageCall) (any, error) {
	rows, err := df(env, "disk.percent", "")
	byPath := value.NewDict()
	for _, r := range rows {
		byPath.Set(r.path, r.percent)
	}
	switch {
	case a.Args == "":
		return byPath, err
	case byPath.Has(a.Args):
		return byPath.Get(a.Args), err
	}
	return value.NewDict(), err
}
