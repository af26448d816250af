package ssh

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

func TestSplitOption(t *testing.T) {
	for written, want := range map[string][]string{
		`ProxyCommand="ssh -W %h:%p jump"`:   {"ProxyCommand=ssh -W %h:%p jump"},
		`ProxyCommand='ssh -W %h:%p jump'`:   {"ProxyCommand=ssh -W %h:%p jump"},
		`"ProxyCommand ssh -W %h:%p jump"`:   {"ProxyCommand ssh -W %h:%p jump"},
		`ProxyCommand=ssh -W %h:%p jump`:     {"ProxyCommand=ssh -W %h:%p jump"},
		`ProxyCommand=nc %h %p`:              {"ProxyCommand=nc %h %p"},
		`Compression=yes -o LogLevel=ERROR`:  {"Compression=yes", "LogLevel=ERROR"},
		`IdentityFile="/home/a user/id_rsa"`: {`IdentityFile="/home/a user/id_rsa"`},
		`Compression yes`:                    {"Compression yes"},
		``:                                   {""},
	} {
		if got := splitOption(written); !slices.Equal(got, want) {
			t.Errorf("%s: got %q, want %q", written, got, want)
		}
	}
}

func TestOnlyABusyServerIsTriedAgain(t *testing.T) {
	const closed = "kex_exchange_identification: Connection closed by remote host\r\n"
	for messages, want := range map[string]bool{
		closed + "Connection closed by 192.0.2.1 port 22\r\n":                     true,
		"kex_exchange_identification: read: Connection reset by peer\n":           true,
		"channel 0: open failed: connect failed: Connection refused\r\n" + closed: false,
		"root@jump: Permission denied (publickey).\r\n" + closed:                  false,
		"Connection closed by 192.0.2.1 port 22\r\n":                              false,
		"": false,
	} {
		if got := droppedBeforeLogin(messages); got != want {
			t.Errorf("%q: got %v", messages, got)
		}
	}
}

func TestBuildsThatDifferHaveDifferentNames(t *testing.T) {
	name := func(buildID, end string) string {
		path := filepath.Join(t.TempDir(), "formula")
		if err := os.WriteFile(path, []byte(buildID+strings.Repeat("x", headSize)+end), 0o600); err != nil {
			t.Fatal(err)
		}
		described, err := describeBuild(path)
		if err != nil {
			t.Fatal(err)
		}
		return described.name
	}
	if name(buildIDNote+"a", "") == name(buildIDNote+"b", "") {
		t.Error("two build IDs gave one name")
	}
	if name("", "a") == name("", "b") {
		t.Error("two programs with no build ID gave one name")
	}
}
