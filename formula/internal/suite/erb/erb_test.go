package erb

import (
	"strings"
	"testing"

	"pgregory.net/rapid"
)

var around = Surroundings{
	Lookup: func(name string) (string, bool) {
		return map[string]string{"SET": "yes"}[name], name == "SET" || name == "EMPTY"
	},
	Exists: func(path string) bool { return path == "here" },
}

func TestExpand(t *testing.T) {
	for source, want := range map[string]string{
		`<%=ENV['SET'] || 'no'%> <%= ENV["UNSET"] || 'no' %> <%= ENV['EMPTY'] || 'no' %>.`: "yes no .",
		`<%= ENV.fetch('UNSET', 3) %> <%= "a-#{ENV['SET']}" %>`:                            "3 a-yes",
		`<% v = ENV['SET'] == 'yes' ? 'a' : 'b' %><%= v %><%# note %><%% x %>`:             "a<% x %>",
		`<% unless ENV['SET'] %>a<% elsif File.exist?('here') %>b<% else %>c<% end %>`:     "b",
		`<% if File.exists?('gone') %><% x.each do |y| %>a<% end %>b<% end %>c`:            "c",
		`<% ENV['SET'] %>a`: "a",
	} {
		if got, err := Expand("k.yml", source, around); err != nil || got.Text != want {
			t.Errorf("%s gave %v, %v; want %q", source, got, err, want)
		}
	}
}

func TestRefusalsHaveTheirLine(t *testing.T) {
	for source, want := range map[string]string{
		"\n<% %w[a b].each do |x| %><% end %>": "k.yml:2: formula cannot evaluate the Ruby '%w[a b].each do |x|'",
		"\n\n<% if true %>":                    "k.yml:3: this ERB 'if' has no 'end'",
		"<% end %>":                            "k.yml:1: this ERB 'end' has no 'if'",
		"a\n<%= 1":                             "k.yml:2: '<%' is never closed",
	} {
		if _, err := Expand("k.yml", source, around); err == nil || !strings.HasPrefix(err.Error(), want) {
			t.Errorf("%q gave %v; want %s", source, err, want)
		}
	}
}

func TestAnyTagsKeepTheLinesOrFail(t *testing.T) {
	pieces := []string{
		"<%", "<%=", "<%-", "-%>", "%>", "\n", " if ", " else ", " end ", " do ", "ENV", "File", ".exist?", "[", "]",
		"(", ")", "'a'", `"#{`, `}"`, "||", "?", ":", "x", "=",
	}
	rapid.Check(t, func(t *rapid.T) {
		source := strings.Join(rapid.SliceOfN(rapid.SampledFrom(pieces), 0, 20).Draw(t, "pieces"), "")
		// A string that has a line break in it prints more lines.
		if got, err := Expand("k.yml", source, around); err == nil && !strings.Contains(source, `"`) &&
			strings.Count(got.Text, "\n") != strings.Count(source, "\n") {
			t.Fatalf("%q became %q", source, got.Text)
		}
	})
}
