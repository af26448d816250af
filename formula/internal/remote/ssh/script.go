package ssh

import (
	_ "embed"
	"strings"

	"formula/formula/internal/remote/roster"
	"formula/states/host"
)

//go:embed bootstrap.sh
var bootstrap string

// marker begins each line that the target addresses to us. Banners and chatty profiles are whatever else comes.
const marker = "@formula "

// remoteLine is what the login shell runs. Errors share stdout, so that one reader sees them in order.
func (c *Client) remoteLine(h *roster.Host, terminal bool) string {
	var script []string
	if terminal { // again under sudo, which may put a terminal of its own in between
		script = append(script, "stty raw -echo;")
	}
	if h.SetPath != "" { // a setting such as $PATH:/opt/bin is meant to expand
		path := strings.NewReplacer(`"`, `\"`, "`", "\\`", "$(", `\$(`).Replace(h.SetPath)
		script = append(script, `export PATH="`+path+`";`)
	}
	if h.CmdUmask != "" {
		script = append(script, "umask "+host.Quote(h.CmdUmask)+";")
	}
	for line := range strings.Lines(bootstrap) {
		if !strings.HasPrefix(line, "#") {
			script = append(script, strings.TrimSpace(line))
		}
	}
	wipe := ""
	if c.Wipe {
		wipe = "wipe"
	}
	line := quoteAll(append(sudoWords(h), "/bin/sh", "-c", strings.Join(script, " "), "formula", h.ThinDir, wipe))
	if h.Sudo {
		line = "exec " + line + " 2>&1"
		if terminal {
			line = "stty raw -echo; " + line
		}
		line = quoteAll([]string{"/bin/sh", "-c", line})
	}
	return line
}

// sudoPrompt ends in no newline, since not every login shell takes one in a word.
const sudoPrompt = marker + "password@"

func sudoWords(h *roster.Host) []string {
	if !h.Sudo {
		return nil
	}
	words := []string{"sudo", "-S", "-p", sudoPrompt}
	if h.SudoUser != "" {
		words = append(words, "-u", h.SudoUser)
	}
	return append(words, "--")
}

func quoteAll(words []string) string {
	quoted := make([]string, len(words))
	for i, word := range words {
		quoted[i] = host.Quote(word)
	}
	return strings.Join(quoted, " ")
}
