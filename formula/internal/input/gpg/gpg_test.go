package gpg

import (
	"bytes"
	"fmt"
	"log/slog"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"formula/jinja/value"
	"formula/states"
)

// home is a GnuPG home folder with one key, made by the real gpg.
type home struct {
	*testing.T
	folder, passphrase string
}

func newHome(t *testing.T, algorithm, passphrase string) home {
	if _, err := exec.LookPath("gpg"); err != nil {
		t.Skip("needs gpg")
	}
	folder, err := os.MkdirTemp("", "gpg") // short, for the agent's socket
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() {
		_ = exec.Command("gpgconf", "--homedir", folder, "--kill", "gpg-agent").Run()
		_ = os.RemoveAll(folder)
	})
	h := home{t, folder, passphrase}
	h.write("gpg-agent.conf", "s2k-count 65536\n")
	h.gpg("", "--quick-generate-key", "salt", "ed25519", "cert")
	_, listing, _ := strings.Cut(h.gpg("", "--with-colons", "--list-keys"), "fpr:::::::::")
	h.gpg("", "--quick-add-key", listing[:40], algorithm, "encr")
	return h
}

func (h home) gpg(input string, args ...string) string {
	command := exec.Command("gpg", append([]string{"--homedir", h.folder, "--batch", "--pinentry-mode", "loopback", "--passphrase", h.passphrase}, args...)...)
	var stderr bytes.Buffer
	command.Stdin, command.Stderr = strings.NewReader(input), &stderr
	out, err := command.Output()
	if err != nil {
		h.Fatalf("gpg %v: %v\n%s", args, err, &stderr)
	}
	return string(out)
}

func (h home) write(name, content string) {
	if err := os.WriteFile(filepath.Join(h.folder, name), []byte(content), 0o600); err != nil {
		h.Fatal(err)
	}
}

func (h home) encrypt(text string) string { return h.gpg(text, "--armor", "--encrypt", "-r", "salt") }

// useCanonicalKeyFiles rewrites the key files in the format of GnuPG 2.1.
func (h home) useCanonicalKeyFiles() {
	paths, _ := filepath.Glob(h.folder + "/private-keys-v1.d/*.key")
	for _, path := range paths {
		data, _ := os.ReadFile(path)
		key, _ := parseAgentKey(string(data))
		expression := "(11:private-key(3:any"
		for name, content := range key {
			expression += fmt.Sprintf("(%d:%s%d:%s)", len(name), name, len(content), content)
		}
		h.write("private-keys-v1.d/"+filepath.Base(path), expression+"))")
	}
}

func envWith(settings ...any) *states.Env {
	return &states.Env{Opts: value.NewDict(settings...), Run: &states.Run{}, Log: slog.New(slog.DiscardHandler)}
}

func TestEveryKindOfKeyAndHome(t *testing.T) {
	for _, algorithm := range []string{"rsa2048", "cv25519", "nistp256", "elg1024"} {
		t.Run(algorithm, func(t *testing.T) {
			h := newHome(t, algorithm, "")
			message := h.encrypt("sécret\n")
			check := func(kind, folder string) {
				got, err := Decrypt(envWith("gpg_keydir", folder, "gpg_decrypt_must_succeed", true), "a.sls", message)
				if got != "sécret" {
					t.Errorf("%s: got %q, %v", kind, got, err)
				}
			}
			check("GnuPG 2", h.folder)
			old := home{T: t, folder: t.TempDir()}
			old.write("secring.gpg", h.gpg("", "--export-secret-keys"))
			check("GnuPG 1", old.folder)
			h.useCanonicalKeyFiles()
			check("canonical key files", h.folder)
		})
	}
}

func TestMessagesAnywhereInData(t *testing.T) {
	h := newHome(t, "cv25519", "")
	one := strings.TrimSpace(h.encrypt("one"))
	env := envWith("gpg_keydir", h.folder)
	got, err := Decrypt(env, "a.sls", value.NewDict(
		"list", value.NewList(1, "plain\n", "<"+one+"|"+one+">"),
		"escaped", strings.ReplaceAll(one, "\n", `\n`),
		"crlf", strings.ReplaceAll(one, "\n", "\r\n"),
		"no blank line", strings.ReplaceAll(one, "\n\n", "\n"),
		"binary", h.encrypt("\xff"),
	))
	want := `{'list': [1, 'plain\n', '<one|one>'], 'escaped': 'one', 'crlf': 'one', 'no blank line': 'one', 'binary': b'\xff'}`
	if value.Repr(got) != want || err != nil {
		t.Errorf("got %s, %v", value.Repr(got), err)
	}
	if secrets := env.Run.Secrets(); !slices.Equal(secrets, []string{"one", "\xff"}) {
		t.Errorf("the secrets are %q", secrets)
	}
}

func TestFailures(t *testing.T) {
	h := newHome(t, "cv25519", "open sesame")
	message := strings.TrimSpace(h.encrypt("x"))
	if got, err := Decrypt(envWith("gpg_keydir", t.TempDir()), "a.sls", message); got != message || err != nil {
		t.Errorf("with no key: got %q, %v", got, err)
	}
	for want, env := range map[string]*states.Env{
		"has no secret key":           envWith("gpg_keydir", t.TempDir(), "gpg_decrypt_must_succeed", true),
		"keys that have a passphrase": envWith("gpg_keydir", h.folder),
	} {
		_, err := Decrypt(env, "a.sls", value.NewDict("db", value.NewDict("password", message)))
		if text := fmt.Sprint(err); !strings.Contains(text, want) || !strings.Contains(text, "a.sls: could not decrypt the value of db:password") {
			t.Errorf("got %v, want %s", err, want)
		}
	}
}
