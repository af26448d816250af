package mount

import (
	"bytes"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"strings"

	"formula/states"
)

const recordVersion = 1

// record is what the cache keeps of the last time that mount.mounted mounted something. It answers two questions that
// the kernel's table cannot: which flags were asked for, and which options the kernel took without listing them.
// Without it, a flag is known to be dropped only by fstab, and an unlisted option costs one more remount.
type record struct {
	Version  int      `json:"version"`
	Flags    []string `json:"flags"`
	Unlisted []string `json:"unlisted"` // SHA-256 digests, since an option may be a password
}

func recordPath(env *states.Env, m *mounted) string {
	return env.Cache().Path("mount_options", digest(m.path))
}

func digest(text string) string { return fmt.Sprintf("%x", sha256.Sum256([]byte(text))) }

// unlistedKey stands for an option only as long as the mount has the same device and lists the same options.
func (m *mounted) unlistedKey(option string) string {
	return digest(strings.Join(append([]string{option, m.device}, m.superOptions...), "\n"))
}

// readRecord gives an empty record where there is none that can be read.
func readRecord(env *states.Env, m *mounted) record {
	var stored record
	content, err := env.Host.ReadFile(recordPath(env, m))
	if err != nil || json.Unmarshal(content, &stored) != nil || stored.Version != recordVersion {
		return record{}
	}
	return stored
}

// remember records a mount that was just made or changed. The state does not depend on that, so a failure is logged.
func (h *optionHints) remember(env *states.Env, wanted row) {
	m, _ := mountAt(env.Host, wanted[nameColumn]) // the check has read this table
	if m == nil {
		return
	}
	made := record{Version: recordVersion}
	for _, option := range wanted.options() {
		isOfTmpfs := wanted[typeColumn] == "tmpfs" && lastLike(tmpfsDefaults[:], option) != ""
		if _, isOn := opposite(option); isOn || isOfTmpfs {
			made.Flags = append(made.Flags, option)
		}
	}
	for _, option := range h.lacking(env.Host, m, wanted) {
		if other, _ := opposite(option); other == "" {
			made.Unlisted = append(made.Unlisted, m.unlistedKey(option))
		}
	}
	content, _ := json.Marshal(made) // strings always encode
	if err := env.Cache().Store(recordPath(env, m), bytes.NewReader(content)); err != nil {
		env.Log.Warn("the options of a mount could not be recorded", "error", err)
	}
}
