package ssh

import (
	"testing"

	"pgregory.net/rapid"

	"formula/states/internal/shared/textfile"
)

func TestAuthorizingThenRevokingKeepsEveryByte(t *testing.T) {
	line := rapid.SampledFrom([]string{"ssh-rsa AAAA caf\xe9", "", "# ssh-ed25519 BBBB off", "not a key", `command="unclosed`})
	rapid.Check(t, func(t *rapid.T) {
		text := textfile.Join(rapid.SliceOf(line).Draw(t, "lines")...)
		key := publicKey{
			options: rapid.SampledFrom([]string{"", "no-pty", `command="ssh-add \"a b\" x",no-pty`}).Draw(t, "options"),
			comment: rapid.SampledFrom([]string{"", `ann's "laptop`, "ssh-rsa key"}).Draw(t, "comment"),
			enc:     "ssh-ed25519", key: "BBBB",
		}
		f := &keyFile{lines: textfile.Lines(text)}
		if first, second := f.authorize(key), f.authorize(key); first != add || second != exists {
			t.Fatalf("got %s, then %s", first, second)
		}
		if !f.revoke(key.key) || f.text() != text {
			t.Fatalf("%q became %q", text, f.text())
		}
	})
}
