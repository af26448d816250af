package postgres

import (
	"testing"

	"pgregory.net/rapid"
)

func TestAHashIsOfItsPasswordAndNoOther(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		password := rapid.SampledFrom([]string{"", "md5", scramPrefix}).Draw(t, "start")
		password += rapid.String().Draw(t, "rest")
		method := rapid.SampledFrom([]string{md5Method, scramMethod}).Draw(t, "method")
		stored := hashPassword(method, "clerk", password)
		if methodOf(stored) != method || !isPassword(stored, "clerk", password) ||
			isPassword(stored, "clerk", password+"x") {
			t.Fatalf("hashed as %s", stored)
		}
		if hashPassword(scramMethod, "clerk", stored) != stored || !isPassword(stored, "clerk", stored) {
			t.Fatal("a hash was hashed again")
		}
	})
}

// The first five are the examples of RFC 4013. What it forbids is used as it is.
func TestPasswordsAreNormalisedAsClientsDo(t *testing.T) {
	for password, want := range map[string]string{
		"I\u00adX": "IX", "\u00aa": "a", "\u2168": "IX", "\u00aa\u0007": "\u00aa\u0007", "\u0627\uff11": "\u0627\uff11",
		"a\u00a0b": "a b", "e\u0301": "é", "\u00ad": "\u00ad",
	} {
		if got := saslPrepare(password); got != want {
			t.Errorf("%+q became %+q, not %+q", password, got, want)
		}
	}
}
