package mysql

import (
	"encoding/hex"
	"strings"
	"testing"

	"github.com/GehirnInc/crypt/sha256_crypt"
	"pgregory.net/rapid"
)

// MySQL 8.4 stored these hashes. The cases try MariaDB's plugins against the server itself.
func TestPasswordsThatMySQLStored(t *testing.T) {
	for _, known := range []struct{ plugin, password, stored string }{
		{"sha256_password", "other-secret", "2435242B393C512A29456B34596E754F2C2777541C7F7B24507A43384E424A6F74696269" +
			"4F34484B443562516A485173366E304E585736304C63636741446552596144"},
		{"caching_sha2_password", "secret", "244124303035247536180943384501620E0C62753F6B4875547D7453703379616D48652E" +
			"5A584E797637304369694A446248526A4A504A4C354F674B52717445376C7963492E"},
	} {
		stored, _ := hex.DecodeString(known.stored)
		right, _ := isPassword(known.plugin, string(stored), known.password)
		wrong, _ := isPassword(known.plugin, string(stored), "wrong")
		cutShort, _ := isPassword(known.plugin, string(stored[:9]), known.password)
		if !right || wrong || cutShort {
			t.Errorf("%s: right %v, wrong %v, cut short %v", known.plugin, right, wrong, cutShort)
		}
	}
}

func TestShaCryptAgreesWithTheLibraryOnShortSalts(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		password := rapid.SliceOfN(rapid.Byte(), 1, 100).Draw(t, "password")
		salt := rapid.StringMatching("[a-z]{1,16}").Draw(t, "salt")
		want, err := sha256_crypt.New().Generate(password, []byte("$5$rounds=1000$"+salt))
		if got := shaCrypt(password, []byte(salt), 1000); err != nil || !strings.HasSuffix(want, "$"+got) {
			t.Fatalf("got %s, want %s (%v)", got, want, err)
		}
	})
}
