package weburl

import "testing"

func TestRedactAllHidesEachAddressOfAText(t *testing.T) {
	got := RedactAll("deb https://me:word@a/d and http://b/f?token=1 from salt://f?saltenv=dev")
	if want := "deb https://<redacted>@a/d and http://b/f?<redacted> from salt://f?saltenv=dev"; got != want {
		t.Errorf("got %s", got)
	}
}
