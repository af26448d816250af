package host

import (
	"errors"
	"os"
	"path/filepath"
	"slices"
	"testing"
)

func TestLookupPrefersNamesAndSeesNewAccounts(t *testing.T) {
	passwd := passwdDatabase()
	passwd.folder = t.TempDir()
	save := func(text string) {
		if err := os.WriteFile(filepath.Join(passwd.folder, "passwd"), []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	save("# note\n+nis\nbroken:x\n")
	if _, err := passwd.find("ann"); !errors.Is(err, ErrNoAccount) {
		t.Fatalf("an unknown user gave %v", err)
	}
	save("ann:x:7:8:Ann,,,:/home/ann:/bin/sh\n7:x:9:9::/:/bin/false")
	for key, uid := range map[string]int{"ann": 7, "7": 9, "9": 9} {
		if user, err := passwd.find(key); err != nil || user.UID != uid {
			t.Errorf("find(%q) = %+v, %v; want uid %d", key, user, err, uid)
		}
	}
}

func TestRootIsInItsOwnGroup(t *testing.T) {
	root, err := LookupUser("0")
	if err != nil {
		t.Fatal(err)
	}
	if names, err := New(nil).GroupNames(root); err != nil || !slices.Contains(names, "root") {
		t.Errorf("GroupNames() = %v, %v", names, err)
	}
}
