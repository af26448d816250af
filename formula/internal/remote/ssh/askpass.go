package ssh

import (
	"cmp"
	"os"
	"strings"

	"formula/formula/internal/remote/roster"
)

// ssh asks for secrets by running this program again. They reach it in ssh's environment,
// which only the same user can read, and are in no process's arguments.
const (
	askpassVariable    = "FORMULA_ASKPASS"
	passwordVariable   = "FORMULA_ASKPASS_PASSWORD"
	passphraseVariable = "FORMULA_ASKPASS_PASSPHRASE"
)

func hasSecret(h *roster.Host) bool { return h.Passwd != "" || h.PrivPasswd != "" }

func askpassEnviron(h *roster.Host) ([]string, error) {
	if !hasSecret(h) {
		return os.Environ(), nil
	}
	self, err := os.Executable()
	return append(os.Environ(),
		"SSH_ASKPASS="+self, "SSH_ASKPASS_REQUIRE=force",
		"DISPLAY="+cmp.Or(os.Getenv("DISPLAY"), "none"), // OpenSSH before 8.4 asks only if it is set
		askpassVariable+"=1", passwordVariable+"="+h.Passwd, passphraseVariable+"="+h.PrivPasswd), err
}

// Answer returns the reply to ssh's prompt, and whether this process was started to give one.
func Answer(args []string) (reply string, asked bool) {
	if os.Getenv(askpassVariable) == "" || len(args) != 2 {
		return "", false
	}
	switch prompt := strings.ToLower(args[1]); {
	case strings.Contains(prompt, "(yes/no"): // an unknown host key
		return "no", true
	case strings.HasPrefix(prompt, "enter passphrase for"):
		return os.Getenv(passphraseVariable), true
	}
	return os.Getenv(passwordVariable), true
}
