package disk

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"formula/jinja/value"
	"formula/states"
	"formula/states/host"
	"formula/states/internal/shared/tool"
)

type deviceCall struct {
	Device string `arg:",required"`
}

type pathCall struct {
	Path string `arg:",required"`
}

type blkidCall struct{ Device, Token string }

type formatCall struct {
	deviceCall
	FSType         string `default:"ext4"`
	InodeSize      string
	LazyItableInit string
	Fat            string
	Force          bool
}

func init() {
	states.RegisterFunction("disk.blkid", "Returns the label, UUID and type of each block device, or of some.", blkid)
	states.RegisterFunction("disk.fstype", "Returns the type of a device's file system.", deviceType)
	states.RegisterFunction("disk.get_fstype_from_path", "Returns the type of the file system that holds a path.", pathType)
	registerChange("disk.format", "Makes a file system on a device.", (*formatCall).command)
	registerChange("disk.wipe", "Removes the signatures of a device's file systems.",
		func(*deviceCall) []string { return []string{"wipefs", "--all"} })
	registerChange("disk.resize2fs", "Grows an ext file system to fill its device.",
		func(*deviceCall) []string { return []string{"resize2fs"} })
}

func (a *deviceCall) device() (string, error) {
	if !strings.HasPrefix(a.Device, "/") {
		return "", fmt.Errorf("'%s' is not the absolute path of a device", a.Device)
	}
	return a.Device, nil
}

// registerChange adds a function that runs a program on a device, lets it finish, and says whether it worked.
func registerChange[P interface{ device() (string, error) }](name, doc string, command func(P) []string) {
	states.RegisterAction(name, doc, func(env *states.Env, w host.Writer, a P) (any, error) {
		device, err := a.device()
		if err != nil {
			return nil, err
		}
		argv := append(command(a), device)
		exit, err := tool.Tool{Transaction: true}.Run(env, w, argv...)
		if exit.Code != 0 {
			env.Log.Error(exit.Err(argv[0]).Error())
			env.Run.SetRetcode(exit.Code)
		}
		return exit.Code == 0, err
	})
}

func (a *formatCall) command() []string {
	isExt := strings.HasPrefix(a.FSType, "ext")
	isXFS := a.FSType == "xfs"
	return slices.Concat([]string{"mkfs", "-t", a.FSType},
		tool.FlagIf(isExt && a.InodeSize != "", "-i", a.InodeSize),
		tool.FlagIf(isExt && a.LazyItableInit != "", "-E", "lazy_itable_init="+a.LazyItableInit),
		tool.FlagIf(isExt && a.Force, "-F"),
		tool.FlagIf(isXFS && a.InodeSize != "", "-i", "size="+a.InodeSize),
		tool.FlagIf(isXFS && a.Force, "-f"),
		tool.FlagIf(strings.HasSuffix(a.FSType, "fat") && a.Fat != "", "-F", a.Fat))
}

// blkid gives nothing if no device matches, which the program reports as a failure.
func blkid(env *states.Env, a *blkidCall) (any, error) {
	return identify(env, append(tool.FlagIf(a.Device == "" && a.Token != "", "-t", a.Token),
		tool.FlagIf(a.Device != "", "--", a.Device)...)...)
}

// identify reads lines such as: /dev/sda1: LABEL="my \"disk\"" TYPE="ext4"
func identify(env *states.Env, selection ...string) (*value.Dict, error) {
	exit, err := tool.Tool{}.Ask(env, append([]string{"blkid"}, selection...)...)
	env.Run.SetRetcode(exit.Code)
	devices := value.NewDict()
	for line := range strings.SplitSeq(exit.Stdout, "\n") {
		device, rest, found := strings.Cut(line, ": ")
		if !found {
			continue
		}
		tags := value.NewDict()
		hidden := strings.NewReplacer(`\\`, `\`, `\"`, "\x00").Replace(rest)
		for pair := range slices.Chunk(strings.Split(hidden, `"`), 2) {
			if len(pair) == 2 {
				tags.Set(strings.Trim(pair[0], " ="), strings.ReplaceAll(pair[1], "\x00", `"`))
			}
		}
		devices.Set(device, tags)
	}
	return devices, err
}

// deviceType asks lsblk first, which needs no right to read the device. It gives "" for one that has no file system.
func deviceType(env *states.Env, a *deviceCall) (any, error) {
	out, _ := tool.Tool{}.Output(env, "lsblk", "--nodeps", "--noheadings", "--output=FSTYPE", "--", a.Device)
	if out != "" {
		return out, nil
	}
	devices, err := identify(env, "--", a.Device)
	return devices.Child(a.Device).Text("TYPE"), err
}

func pathType(env *states.Env, a *pathCall) (any, error) {
	exit, err := tool.Tool{Timeout: dfTimeout}.Ask(env, "df", "--output=fstype", "--", a.Path)
	_, name, _ := strings.Cut(exit.Stdout, "\n")
	return name, cmp.Or(err, exit.Err("df"))
}
