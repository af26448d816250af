package check

import (
	"slices"
	"strings"

	"formula/formula/internal/trace"
)

// mentions is what the code in the file roots names, whether or not it ran. A key that is named there is most likely
// for a branch, an SLS or a host that this run left out.
type mentions struct {
	words   vocabulary
	topKeys vocabulary
}

// largestTemplate spares reading the archives and programs that file roots also hold.
const largestTemplate = 512 << 10

var (
	topKeyLookup = lazyRegexp(`(?:pillar|config)(?:__)?(?:\.(?:get|items?|fetch|keys))?` +
		`(?:['"]\])?[.\[(: ]\s*['"]?([\w-]+)`)
	dashed         = lazyRegexp(`\w+(?:-\w+)+`)
	pillarArgument = lazyRegexp(`_pillar: .*`)
)

func (c *checker) findMentions() mentions {
	m := mentions{vocabulary{}, vocabulary{}}
	for _, saltenv := range c.Env.Files.Environments() {
		files, _ := c.Env.Files.List(saltenv, "")
		for _, file := range files {
			formula, _, _ := strings.Cut(strings.TrimSuffix(file.Name, ".sls"), "/")
			if strings.HasPrefix(formula, ".") || file.Size > largestTemplate {
				continue
			}
			if strings.HasSuffix(file.Name, "/init.sls") || strings.HasSuffix(file.Name, "/map.jinja") {
				m.topKeys[formula] = true // it may look its settings up by its folder's name
			}
			content, _ := c.Env.Files.Read(file) // a folder has none
			m.add(file.Name, string(content))
		}
	}
	return m
}

func (m mentions) add(name, source string) {
	code := []string{source}
	if !strings.HasSuffix(name, ".py") && !strings.HasPrefix(source, "#!py") {
		code = slices.Concat(tags(source), pillarArgument().FindAllString(source, -1))
	}
	for _, text := range code {
		m.words.add(text)
		for _, name := range dashed().FindAllString(text, -1) {
			m.words[name] = true
		}
		if strings.Contains(text, "pillar") || strings.Contains(text, "config") {
			for _, match := range topKeyLookup().FindAllStringSubmatch(text, -1) {
				m.topKeys[match[1]] = true
			}
		}
	}
}

// has is stricter at the top, where a key that lost its indentation ends up.
func (m mentions) has(key *trace.Key) bool {
	if key.Parent == nil {
		return m.topKeys[key.Name]
	}
	if dashed().FindString(key.Name) == key.Name {
		return m.words[key.Name]
	}
	return m.words.has(key.Name)
}
