package pyre

import (
	"strings"
	"testing"

	"pgregory.net/rapid"

	"formula/jinja/value"
)

func TestSub(t *testing.T) {
	for _, c := range []struct {
		pattern, template, text, want string
		flags                         Flags
	}{
		{`(?P<a>x)(y)`, `\2\1\g<a>\g<0>`, "xy", "yxxxy", 0},
		{`x*`, "-", "abxd", "-a-b--d-", 0},
		{`|a`, "-", "a", "---", 0},
		{`a\Z`, "-", "a\na\n", "a\na\n", 0},
		{`a$`, "-", "a\na\n", "a\n-\n", 0},
		{`^a`, `\n\.\\`, "a\na", "\n\\.\\\n\n\\.\\", Multiline},
		{`é(.)`, "\xfe\\1", "\xffé\xfdz", "\xff\xfe\xfdz", 0},
		{`\w+`, "-", "café", "-é", Bytes},
		{`\W`, "-", "kiK é", "kiK--", ASCII | IgnoreCase},
		{`\bé`, "-", "aé é", "a- é", ASCII},
		{`[^\W\d]`, "-", "é1_.", "-1-.", 0},
		{`\W*\S`, "-", "a. b", "--", 0},
		{`\B`, "-", "", "", 0},
		{`.`, "-", "é", "--", Bytes},
		{`a{,2}b{}`, "-", "aaab{}", "a-", 0},
		{`[]a-c[-]+`, "-", "x]b[-y", "x-y", 0},
		{`A(?i)b`, "-", "aB", "-", 0},
		{"a b # c\n [ ]", "-", "ab ", "-", Verbose},
		{`(a)?(?(1)b|c)`, `[\1]`, "ab c", "[a] []", 0},
		{`(?P<q>['"]).*?(?P=q)`, "-", `"a'b" c`, "- c", 0},
		{`(a)\1\061\x41\_`, `\101`, "aa1A_", "A", 0},
		{`(?<=a)b(?!c)`, "-", "abc ab", "abc a-", 0},
		{`(?i:a)(?x: b )c d`, "-", "Abc d", "-", 0},
	} {
		re, err := Compile(c.pattern, c.flags)
		if err != nil {
			t.Fatal(err)
		}
		if got, err := re.Sub(c.template, c.text, 0); got != c.want || err != nil {
			t.Errorf("%s: got %q, %v; want %q", c.pattern, got, err, c.want)
		}
	}
}

func TestBadPatterns(t *testing.T) {
	for _, pattern := range []string{
		`(`, `)`, `[a`, `\q`, `\`, `*`, `a**`, `\1`, `(?<n>a)`, `[z-a]`, `(?P<1>a)`, `\x1`,
	} {
		if _, err := Compile(pattern, 0); err == nil || !strings.Contains(err.Error(), pattern) {
			t.Errorf("%s: got %v", pattern, err)
		}
	}
}

func TestWaysToMatch(t *testing.T) {
	re, _ := Compile(`(a)|(ab)`, 0)
	whole, _ := re.FullMatch("ab")
	prefix, _ := re.Match("éa")
	found, _ := re.Search("éa")
	all, _ := re.FindAllValues("aa")
	parts, _ := re.Split("1a2a3", 1)
	got := value.Repr(value.Tuple{whole.Groups(), prefix == nil, found.Start, value.Tuple(all), value.Tuple(parts)})
	if want := `((None, 'ab'), True, 2, (('a', ''), ('a', '')), ('1', 'a', None, '2a3'))`; got != want {
		t.Errorf("got %s, want %s", got, want)
	}
}

func TestGlob(t *testing.T) {
	for c, want := range map[[2]string]bool{
		{"*", ""}: true, {"a*c", "a/b/c"}: true, {"a?", "aé"}: true, {"[!a-c]", "d"}: true, {"[]]", "]"}: true,
		{"[", "["}: true, {"[a-]", "-"}: true, {"*a*b", "aab"}: true, {`\*`, `\x`}: true,
		{"a*c", "ab"}: false, {"[^a]", "b"}: false, {"", "a"}: false, {"?", ""}: false, {"[!]", "a"}: false,
	} {
		if Glob(c[0], c[1]) != want {
			t.Errorf("Glob(%q, %q) is not %v", c[0], c[1], want)
		}
	}
}

func TestEscapedBytesMatchThemselves(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		text := string(rapid.SliceOf(rapid.Byte()).Draw(t, "text"))
		re, err := Compile(Escape(text), rapid.SampledFrom([]Flags{0, Bytes, Verbose}).Draw(t, "flags"))
		if err != nil {
			t.Fatal(err)
		}
		if m, err := re.FullMatch(text); m == nil || m.Group(0) != text {
			t.Fatalf("no match: %v", err)
		}
	})
}
