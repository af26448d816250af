package gpg

import (
	"bytes"
	"context"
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
	"formula/states/host"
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

func envWith(settings ...any) *states.Env {
	return &states.Env{
		Context: context.Background(), Host: host.New(os.Environ()), Log: slog.New(slog.DiscardHandler),
		Opts: value.NewDict(settings...), Run: &states.Run{},
	}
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
			keys := &keyring{folder: h.folder}
			data, _ := dearmor(strings.Split(message, "-----")[2])
			if _, err := keys.decrypt(envWith(), data); err != nil {
				t.Fatal(err)
			}
			if _, err := keys.decryptHere(data); err != nil {
				t.Errorf("GnuPG did not hand over the key, so each message would start it: %v", err)
			}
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

func TestKeyWithPassphrase(t *testing.T) {
	h := newHome(t, "cv25519", "open sesame")
	message := h.encrypt("x")
	h.write("gpg-agent.conf", "pinentry-program /bin/false\n")
	if err := exec.Command("gpgconf", "--homedir", h.folder, "--kill", "gpg-agent").Run(); err != nil {
		t.Fatal(err)
	}
	if _, err := Decrypt(envWith("gpg_keydir", h.folder), "a.sls", message); !strings.Contains(fmt.Sprint(err), "passphrase") {
		t.Errorf("before the agent has the passphrase: got %v", err)
	}
	h.gpg(message, "--decrypt") // the agent now remembers it
	if got, err := Decrypt(envWith("gpg_keydir", h.folder), "a.sls", message); got != "x" {
		t.Errorf("got %q, %v", got, err)
	}
}

func TestFailures(t *testing.T) {
	message := strings.TrimSpace(newHome(t, "cv25519", "").encrypt("x"))
	other := newHome(t, "cv25519", "").folder
	lenient := envWith("gpg_keydir", other, "gpg_decrypt_must_succeed", false)
	if got, err := Decrypt(lenient, "a.sls", message); got != message || err != nil {
		t.Errorf("with no key: got %q, %v", got, err)
	}
	for _, c := range []struct{ want, folder, text string }{
		{"has no secret key", other, message},
		{"no folder of keys", other + "/absent", message},
		{"no END line", other, strings.TrimSuffix(message, closing)},
		{"damaged", other, opening + "\n\n!\n" + closing},
	} {
		data := value.NewDict("db", value.NewDict("password", c.text))
		_, err := Decrypt(envWith("gpg_keydir", c.folder), "a.sls", data)
		text := fmt.Sprint(err)
		if !strings.Contains(text, c.want) || !strings.Contains(text, "a.sls: could not decrypt the value of db:password") {
			t.Errorf("got %v, want %s", err, c.want)
		}
	}
}
