package reclass

import (
	"fmt"
	"log/slog"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"formula/jinja/value"
	"formula/states"
)

// inventory writes alternating names and contents, and returns an Env for the node web.example.
func inventory(t *testing.T, files ...string) *states.Env {
	root := t.TempDir()
	for i := 0; i < len(files); i += 2 {
		path := filepath.Join(root, files[i])
		if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
			t.Fatal(err)
		}
		if err := os.WriteFile(path, []byte(files[i+1]), 0o644); err != nil {
			t.Fatal(err)
		}
	}
	opts := value.NewDict("id", "web.example", "file_roots", value.NewDict("base", value.NewList(root)))
	return &states.Env{Opts: opts, Run: &states.Run{TraceOrigins: true}, Log: slog.New(slog.DiscardHandler)}
}

func parameters(t *testing.T, class, own string) (*value.Dict, error) {
	env := inventory(t,
		"classes/c.yml", "parameters:\n  "+class,
		"nodes/web.example.yml", "classes: [c]\nparameters:\n  "+own,
	)
	return Pillar(env, nil)
}

func TestMergingAndReferences(t *testing.T) {
	for _, c := range [][3]string{ // the class, the node, and the value of a
		{`a: [1]`, `a: [1, 2]`, `[1, 1, 2]`},
		{`a: {x: 1, 2: 010}`, `a: {x: 3, z: 4}`, `{'x': 3, '2': 8, 'z': 4}`},
		{`a: {x: 1}`, `~a: {y: 2}`, `{'y': 2}`},
		{`a: [{1: a, ~k: b}]`, `b: 1`, `[{1: 'a', '~k': 'b'}]`},
		{`a: null`, `a: [1]`, `[1]`},
		{`a: {x: 1}`, `a: null`, `None`},
		{`a: ${b}`, `b: [1, "${_reclass_:name:short}"]`, `[1, 'web']`},
		{`a: ${b}`, "b: {x: 1, y: '${a:x}'}\n  a: {x: 2}", `{'x': 2, 'y': 2}`},
		{`a: ${b} ${c:0:k} ${d}`, "b: true\n  c: [{k: 1.5}]\n  d: [x]", `"True 1.5 ['x']"`},
		{`a: ${b:${c}}`, "b: {k: 5}\n  c: k", `5`},
		{`a: \${b} \\${b} \b $b} \$[c]`, `b: 1`, `'${b} \\1 \\b $b} $[c]'`},
		{`a: ${b}`, `b: \${c}`, `'${c}'`},
		{`a: ${missing}`, `a: 1`, `1`},
	} {
		got, err := parameters(t, c[0], c[1])
		if err != nil || value.Repr(got.Get("a")) != c[2] {
			t.Errorf("%q: got %s, %v", c, value.Repr(got.Get("a")), err)
		}
	}
}

func TestFaultsNameTheirLine(t *testing.T) {
	doubling := "l0: [1]"
	for i := range 40 {
		doubling += fmt.Sprintf("\n  l%d: ['${l%d}', '${l%[2]d}']", i+1, i)
	}
	for _, c := range [][3]string{
		{`a: ${b:prot}`, `b: {port: 1, prots: 2}`, `c.yml:2: a: ${b:prot} is not defined; did you mean 'prots'?`},
		{`a: ${b}`, `b: x${a}`, `c.yml:2: the references form a circle: a -> b -> a`},
		{`a: {x: '${a}'}`, `b: 1`, `c.yml:2: references are nested more than 500 deep`},
		{`a: {x: 1}`, `a: 1`, `web.example.yml:3: a: cannot merge a scalar over a mapping`},
		{`=a: 1`, `a: 2`, `web.example.yml:3: a is a constant`},
		{`a: ${missing}`, `a: [1]`, `${missing} is not defined`},
		{`a: ${b`, `b: 1`, `c.yml:2: a: a reference lacks its closing }`},
		{`a: $[ exports:ip ]`, `b: 1`, `c.yml:2: a: formula does not support inventory queries`},
		{doubling, `b: 1`, `more than the limit`},
	} {
		if _, err := parameters(t, c[0], c[1]); !strings.Contains(fmt.Sprint(err), c[2]) {
			t.Errorf("got %v, want %s", err, c[2])
		}
	}
}

func TestClassesAndApplications(t *testing.T) {
	env := inventory(t,
		"nodes/site/web.example.yaml",
		"\uFEFFclasses: [role.web, 'os.${os}', gone]\r\napplications: [~ntp, own]\r\nenvironment: prod",
		"classes/role/web/init.yml", "classes: [.base, ..top]\napplications: [nginx]\nparameters: {order: [web]}",
		"classes/role/base.yml", "classes: [top]\napplications: [ntp, ssh]\nparameters: {order: [base], os: v1.2}",
		"classes/top.yml", "parameters:\n  order: [top]",
		"classes/os/v1.2.yml", "parameters:\n  order: [os]",
		"classes/example.yml", "applications: [mapped]",
	)
	mappings := value.NewList(`/\.(\w+)$/ \\1`, `db* none`)
	settings := value.NewDict("ignore_class_notfound", true, "class_mappings", mappings)
	pillar, err := Pillar(env, settings)
	if err != nil {
		t.Fatal(err)
	}
	got := value.Repr(value.Tuple{pillar.Get("order"), pillar.Get("__reclass__")})
	want := `(['top', 'base', 'web', 'os'], ` +
		`{'nodename': 'web.example', 'applications': ['mapped', 'ssh', 'nginx', 'own'], ` +
		`'classes': ['example', 'top', 'role.base', 'role.web', 'os.${os}', 'gone'], 'environment': 'prod'})`
	if got != want {
		t.Errorf("got %s", got)
	}
	if at := pillar.Origin("order").String(); !strings.HasSuffix(at, "v1.2.yml:2") {
		t.Errorf("order was set at %s", at)
	}
}

func TestFaultsInClasses(t *testing.T) {
	for want, files := range map[string][]string{
		"web.example.yml:3: the class 'b' is not in": {"classes/a.yml", ""},
		"b.yml:1: the classes include each other: a -> b -> a": {
			"classes/a.yml", "classes: [b]", "classes/b.yml", "classes: [a]",
		},
		"the class 'a' is defined twice":           {"classes/a.yml", "", "classes/a/init.yml", ""},
		"a.yml:1: classes must be a list of names": {"classes/a.yml", "classes: b"},
	} {
		env := inventory(t, append(files, "nodes/web.example.yml", "classes:\n- a\n- b # comment")...)
		if _, _, err := Top(env, nil); !strings.Contains(fmt.Sprint(err), want) {
			t.Errorf("got %v, want %s", err, want)
		}
	}
}
