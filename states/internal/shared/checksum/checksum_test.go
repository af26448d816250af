package checksum

import (
	"strings"
	"testing"
)

func TestFindTakesTheLineThatFitsBest(t *testing.T) {
	digest := func(letter string) string { return strings.Repeat(letter, 64) }
	listing := "# sums\r\n" + digest("a") + "  first\r\n" + digest("b") + " *dist/app.tgz\r\n" +
		"SHA256 (target) = " + digest("C") + "\r\nnamed " + digest("d")
	for _, c := range []struct{ name, target, url, want string }{
		{"", "", "http://h/pp.tgz", "a"},
		{"", "/opt/other", "http://h/app.tgz?v=1", "b"},
		{"", "/opt/target", "http://h/app.tgz", "c"},
		{"named", "/opt/target", "http://h/app.tgz", "d"},
	} {
		if got := Find(listing, Wanted{Name: c.name, Target: c.target, URL: c.url}); got.Digest != digest(c.want) {
			t.Errorf("%+v: got %v", c, got)
		}
	}
}
