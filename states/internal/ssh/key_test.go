package ssh

import (
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"formula/jinja/value"
	"formula/states/internal/shared/edittest"
	"formula/states/internal/shared/textfile"
)

func TestAuthorizingThenRevokingKeepsEveryByte(t *testing.T) {
	line := rapid.SampledFrom([]string{
		"ssh-rsa AAAA caf\xe9", "", "# ssh-ed25519 BBBB off", "not a key", `command="unclosed`,
	})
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
		if !f.revoke(key) || f.text() != text {
			t.Fatalf("%q became %q", text, f.text())
		}
	})
}

const ed25519Key = "AAAAC3NzaC1lZDI1NTE5AAAAIAECAwQFBgcICQoLDA0ODxAREhMUFRYXGBkaGxwdHh8g"

func keyEditor(state string, others, named []string, args ...any) edittest.Editor {
	return edittest.Editor{
		State: state,
		Args: func(path string) *value.Dict {
			return value.NewDict(append([]any{"user", "", "config", path}, args...)...)
		},
		Others: append([]string{"", "# ssh-ed25519 " + ed25519Key, "not a key"}, others...),
		Named:  named,
	}
}

func TestUntidyAuthorizedKeys(t *testing.T) {
	const key = "ssh-ed25519 " + ed25519Key
	const web = `cert-authority,principals="web" ` + key
	named := []string{key, "  " + key + "\told comment", `from="a b",no-pty ` + key, "ssh-rsa " + ed25519Key}
	others := []string{"ssh-rsa AAAA caf\xe9", `cert-authority,principals="backup" ` + key}

	present := keyEditor("ssh_auth.present", others, named, "name", ed25519Key, "options", "no-pty")
	present.Done = func(text string) bool {
		return strings.Count("\n"+text, "\nno-pty "+key) == 1 && !strings.Contains(text, "old comment")
	}
	present.Run(t, "present")
	keyEditor("ssh_auth.present", others, []string{web, web + " note"}, "name", web).Run(t, "an authority")
	keyEditor("ssh_auth.absent", others, []string{web}, "name", web).Run(t, "one line of an authority")

	absent := keyEditor("ssh_auth.absent", others[:1], named, "name", ed25519Key)
	absent.Done = func(text string) bool { return strings.Count(text, ed25519Key) == strings.Count(text, "# "+key) }
	absent.Run(t, "absent")

	twice := value.NewList(`from="a" `+key, `from="b" `+key)
	manage := keyEditor("ssh_auth.manage", nil, append(named, others...), "name", "all", "ssh_keys", twice)
	manage.Done = func(text string) bool { return len(parseKeys(text)) == 2 }
	manage.Run(t, "manage")
}

func TestUntidyKnownHosts(t *testing.T) {
	others := []string{
		"web2 ssh-ed25519 AAAA", "[web]:2222 ssh-ed25519 AAAA", "@revoked web ssh-ed25519 BBBB", "w*,!web ssh-ed25519 AAAA",
	}
	named := []string{
		"web ssh-ed25519 AAAA", "db,WEB\tssh-ed25519 CCCC note", "?eb ssh-ed25519 DDDD", "web ssh-ed25519 " + ed25519Key,
		hashAddress("web", []byte("salt")) + " ssh-ed25519 AAAA",
	}
	keysOf := func(text, address string) []string {
		return sortedKeys((&keyFile{lines: textfile.Lines(text)}).hostKeys(address), "")
	}
	present := keyEditor("ssh_known_hosts.present", others, named, "name", "web", "enc", "ed25519", "key", ed25519Key)
	present.Done = func(text string) bool { return slices.Contains(keysOf(text, "web"), ed25519Key) }
	present.Run(t, "present")
	absent := keyEditor("ssh_known_hosts.absent", others, named, "name", "web")
	absent.Done = func(text string) bool { return keysOf(text, "web") == nil }
	absent.Run(t, "absent")
}

func TestHostsThatShareALineKeepIt(t *testing.T) {
	f := &keyFile{lines: []string{"db,web ssh-rsa AAAA note\n", "*b ssh-rsa BBBB\n", "web,!db ssh-rsa CCCC\n"}}
	f.forget("web", "")
	if want := "db ssh-rsa AAAA note\n*b,!web ssh-rsa BBBB\n"; f.text() != want {
		t.Errorf("got %q", f.text())
	}
}
