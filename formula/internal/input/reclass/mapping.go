package reclass

import (
	"fmt"
	"path/filepath"
	"strings"

	"formula/jinja/pyre"
)

// mappedClasses applies class_mappings: each is a glob or a /regular expression/, then classes.
func (n *node) mappedClasses(path string) (classes []string, err error) {
	subject := n.name
	if n.ClassMappingsMatchPath {
		subject, _ = filepath.Rel(n.NodesURI, strings.TrimSuffix(path, filepath.Ext(path)))
	}
	for _, mapping := range n.ClassMappings {
		words := strings.Fields(mapping)
		if len(words) < 2 {
			return nil, fmt.Errorf("the class mapping '%s' needs a pattern and a class", mapping)
		}
		matched, err := mapClasses(strings.Trim(words[0], `'"`), words[1:], subject)
		if err != nil {
			return nil, err
		}
		classes = appendNew(classes, matched...)
	}
	return classes, nil
}

func mapClasses(pattern string, classes []string, subject string) ([]string, error) {
	expression, isRegexp := strings.CutPrefix(pattern, "/")
	if !isRegexp {
		if pyre.Glob(strings.ReplaceAll(pattern, `\`, ""), subject) {
			return classes, nil
		}
		return nil, nil
	}
	// Taking in the whole subject turns a substitution into an expansion of the first match.
	re, err := pyre.Compile(`\A.*?(?:`+strings.TrimSuffix(expression, "/")+`).*`, 0)
	if err != nil {
		return nil, err
	}
	for i, class := range classes {
		var matches int
		classes[i], matches, err = re.Subn(strings.ReplaceAll(class, `\\`, `\`), subject, 1)
		if matches == 0 {
			return nil, err
		}
	}
	return classes, nil
}
