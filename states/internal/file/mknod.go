package file

import (
	"fmt"
	"io/fs"
	"strings"
	"syscall"

	"golang.org/x/sys/unix"

	"formula/jinja/value"
	"formula/states"
	"formula/states/host"
)

func init() {
	states.Register(states.Spec[nodeArgs]{
		Name:  "file.mknod",
		Doc:   "Makes a named pipe, or a character or block device.",
		Check: checkNode,
		Manages: func(env *states.Env, args *nodeArgs) states.Managed {
			return managesPath(env, args.Name, states.EditedFile)
		},
	})
	states.RegisterAction("file.mknod", "Makes a named pipe (p), or a character (c) or block (b) device.", mknod)
	states.RegisterAction("file.mknod_fifo", "Makes a named pipe.", mknodFifo)
	states.RegisterAction("file.mknod_chrdev", "Makes a character device.", mknodDevice("c"))
	states.RegisterAction("file.mknod_blkdev", "Makes a block device.", mknodDevice("b"))
	states.RegisterFunction("file.get_devmm", "Returns a device's major and minor numbers.", getDevmm)
	registerTest("file.is_fifo", "Says whether the path is a named pipe.", isOfType(fs.ModeNamedPipe))
	registerTest("file.is_chrdev", "Says whether the path is a character device.", isOfType(characterDevice))
	registerTest("file.is_blkdev", "Says whether the path is a block device.", isOfType(fs.ModeDevice))
}

const characterDevice = fs.ModeDevice | fs.ModeCharDevice

func hasType(h host.Reader, path string, kind fs.FileMode) bool {
	info, err := h.Stat(path)
	return err == nil && info.Mode().Type() == kind
}

func isOfType(kind fs.FileMode) func(host.Reader, string) bool {
	return func(h host.Reader, path string) bool { return hasType(h, path, kind) }
}

type nodeArgs struct {
	Name         string `arg:",required"`
	Ntype        string `arg:",required"`
	Major, Minor int
	User, Group  any
	Mode         string `default:"0600"`
}

// nodeKind is a value of ntype.
type nodeKind struct {
	noun string
	mode fs.FileMode
	unix uint32
}

func (n *nodeArgs) kind() (nodeKind, error) {
	switch n.Ntype {
	case "c":
		return nodeKind{"Character device", characterDevice, unix.S_IFCHR}, nil
	case "b":
		return nodeKind{"Block device", fs.ModeDevice, unix.S_IFBLK}, nil
	case "p":
		return nodeKind{"Fifo pipe", fs.ModeNamedPipe, unix.S_IFIFO}, nil
	}
	return nodeKind{}, fmt.Errorf("Node type unavailable: '%s'. "+
		"Available node types are character ('c'), block ('b'), and pipe ('p')", n.Ntype)
}

func checkNode(env *states.Env, n *nodeArgs) (states.Plan, error) {
	kind, err := n.kind()
	if err != nil {
		return states.Plan{}, err
	}
	wanted, err := Ownership{User: n.User, Group: n.Group}.access(env, n.Mode)
	if err != nil {
		return states.Plan{}, err
	}
	plan, err := n.plan(env.Host, localPath(env, n.Name), kind, wanted)
	return wanted.needingAccounts(plan), err
}

func (n *nodeArgs) plan(h host.Reader, path string, kind nodeKind, wanted access) (states.Plan, error) {
	info, err := describe(h, path, true)
	if err != nil {
		return states.Plan{}, err
	}
	if !nameIsTaken(h, path) {
		create := func(w host.Writer) (states.Result, error) {
			err := w.MakeDirs(parent(path), wanted.withMode(nil).attributes())
			if err == nil {
				err = w.MakeNode(path, kind.unix, unix.Mkdev(uint32(n.Major), uint32(n.Minor)), wanted.attributes())
			}
			return done(err, value.NewDict("new", kind.noun+" "+path+" created."), "")
		}
		return states.Predict(kind.noun+" "+path+" is set to be created", nil, create), nil
	}
	if info == nil || info.Mode().Type() != kind.mode {
		return states.Plan{}, fmt.Errorf("File %s exists and is not a %s. Refusing to continue",
			path, strings.ToLower(kind.noun))
	}
	if major, minor := deviceNumbers(info); n.Ntype != "p" && (major != n.Major || minor != n.Minor) {
		return states.Plan{}, fmt.Errorf("%s %s exists and has a different major/minor %d/%d. Refusing to continue",
			kind.noun, path, major, minor)
	}
	if wanted.differences(info) == nil {
		return states.Settled("%s %s is in the correct state", kind.noun, path), nil
	}
	return wanted.planFor(path, info), nil
}

func deviceNumbers(info fs.FileInfo) (major, minor int) {
	device := info.Sys().(*syscall.Stat_t).Rdev
	return int(unix.Major(device)), int(unix.Minor(device))
}

func getDevmm(env *states.Env, args *struct {
	Name string `arg:",required"`
},
) (any, error) {
	info, err := describe(env.Host, localPath(env, args.Name), true)
	if info == nil {
		return value.Tuple{0, 0}, err
	}
	major, minor := deviceNumbers(info)
	return value.Tuple{major, minor}, nil
}

// mknod answers in the shape of a state's result, and like a state obeys test mode.
func mknod(env *states.Env, _ host.Writer, args *nodeArgs) (any, error) {
	if _, err := args.kind(); err != nil {
		return nil, err
	}
	path := localPath(env, args.Name)
	result := states.Result{Status: states.Failed, Comment: "File " + path + " exists and cannot be overwritten"}
	if !nameIsTaken(env.Host, path) {
		plan, err := checkNode(env, args)
		result = states.Settle(env, plan, err)
	}
	return value.NewDict("name", path, "changes", joined(result.Changes), "comment", result.Comment,
		"result", result.Status.Value()), nil
}

func mknodFifo(env *states.Env, w host.Writer, args *struct {
	Name        string `arg:",required"`
	User, Group any
	Mode        string `default:"0660"`
},
) (any, error) {
	return mknod(env, w, &nodeArgs{Name: args.Name, Ntype: "p", User: args.User, Group: args.Group, Mode: args.Mode})
}

type deviceArgs struct {
	Name         string `arg:",required"`
	Major, Minor int    `arg:",required"`
	User, Group  any
	Mode         string `default:"0660"`
}

func mknodDevice(ntype string) func(*states.Env, host.Writer, *deviceArgs) (any, error) {
	return func(env *states.Env, w host.Writer, d *deviceArgs) (any, error) {
		return mknod(env, w, &nodeArgs{d.Name, ntype, d.Major, d.Minor, d.User, d.Group, d.Mode})
	}
}
