package pip

import (
	"cmp"
	"fmt"
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"
)

// requirement is a package as pip's command line names it.
type requirement struct {
	text       string
	name       string   // "" for a path or URL that does not say
	conditions []string // such as ">=1.2"
}

var requirementPattern = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`^([A-Za-z0-9][A-Za-z0-9._-]*)\s*(?:\[[^\]]*\])?` + // name and extras
		`\s*(?:\(?([<>=!~][^;)]*)\)?)?\s*(?:[;@].*)?$`) // conditions, and a marker or an address
})

func parseRequirement(text string) (requirement, error) {
	r := requirement{text: strings.TrimSpace(text)}
	file := r.text[strings.LastIndexByte(r.text, '/')+1:]
	match := requirementPattern().FindStringSubmatch(r.text)
	if _, egg, ok := strings.Cut(r.text, "#egg="); ok {
		r.name, _, _ = strings.Cut(egg, "&")
	} else if parts := strings.Split(file, "-"); strings.HasSuffix(file, ".whl") && len(parts) > 4 {
		r.name = parts[0]
		r.conditions = []string{"==" + parts[1]}
	} else if match != nil && !strings.HasSuffix(file, ".tar.gz") && !strings.HasSuffix(file, ".zip") {
		r.name = match[1]
		r.conditions = strings.FieldsFunc(strings.ReplaceAll(match[2], " ", ""), func(c rune) bool { return c == ',' })
	}
	isAssignment := func(condition string) bool { return condition[0] == '=' && !strings.HasPrefix(condition, "==") }
	if slices.ContainsFunc(r.conditions, isAssignment) {
		return r, fmt.Errorf("Invalid version specification in package %s. '=' is not supported, use '==' instead.", text)
	}
	r.name = strings.ReplaceAll(r.name, "_", "-")
	return r, nil
}

// parsePlainLine reads a line of a requirements file, if it is only a name and conditions.
func parsePlainLine(line string) (r requirement, isPlain bool) {
	for _, tail := range []string{"#", "\\", " --"} { // a comment, or hashes
		line, _, _ = strings.Cut(line, tail)
	}
	r, err := parseRequirement(line)
	return r, err == nil && r.name != "" && !strings.ContainsAny(line, ";@/")
}

// canonical is the spelling under which PEP 503 compares names.
func canonical(name string) string {
	words := strings.FieldsFunc(strings.ToLower(name), func(c rune) bool { return strings.ContainsRune("-_.", c) })
	return strings.Join(words, "-")
}

// isMetBy takes "" for a package that is not installed.
func (r requirement) isMetBy(version string) bool { return version != "" && r.accepts(version) }

func (r requirement) accepts(version string) bool {
	return !slices.ContainsFunc(r.conditions, func(condition string) bool { return !meets(version, condition) })
}

func meets(version, condition string) bool {
	bound := strings.TrimLeft(condition, "<>=!~")
	operator := condition[:len(condition)-len(bound)]
	if operator == "===" || strings.Contains(bound, "+") {
		return strings.EqualFold(version, bound) == (operator != "!=")
	}
	have, want := parseVersion(version), parseVersion(strings.TrimSuffix(bound, ".*"))
	if strings.HasSuffix(bound, ".*") {
		return have.startsWith(want.release) == (operator == "==")
	}
	order := have.compare(want)
	switch {
	case operator == "~=":
		return order >= 0 && have.startsWith(want.release[:len(want.release)-1])
	case operator == "!=":
		return order != 0
	case order < 0:
		return strings.HasPrefix(operator, "<")
	case order > 0:
		return strings.HasPrefix(operator, ">")
	}
	return strings.HasSuffix(operator, "=")
}

// version is a version of PEP 440, without its local part.
type version struct {
	release []int  // after the epoch, which comes first
	suffix  [4]int // the kind of pre-release and its number, then the post-release and the development release
}

var versionPattern = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`^v?(?:(\d+)!)?(\d+(?:\.\d+)*)(?:[-_.]?(alpha|a|beta|b|preview|pre|c|rc)[-_.]?(\d*))?` +
		`(?:(-|[-_.]?(?:post|rev|r)[-_.]?)(\d*))?(?:[-_.]?(dev)[-_.]?(\d*))?`)
})

func parseVersion(text string) version {
	match := versionPattern().FindStringSubmatch(strings.ToLower(text))
	if match == nil {
		return version{release: []int{-1}}
	}
	number := func(digits string) int { n, _ := strconv.Atoi(digits); return n } // a missing one is 0
	v := version{release: []int{number(match[1])}, suffix: [4]int{math.MaxInt, number(match[4]), -1, math.MaxInt}}
	for part := range strings.SplitSeq(match[2], ".") {
		v.release = append(v.release, number(part))
	}
	pre, isPost, isDev := match[3], match[5] != "", match[7] != ""
	if pre != "" {
		v.suffix[0] = int(min(pre[0], 'c')) // a, b, and then every spelling of a candidate
	} else if isDev && !isPost {
		v.suffix[0] = 0
	}
	if isPost {
		v.suffix[2] = number(match[6])
	}
	if isDev {
		v.suffix[3] = number(match[8])
	}
	return v
}

func (v version) padded(length int) []int {
	return slices.Concat(v.release, make([]int, length))[:length]
}

func (v version) startsWith(release []int) bool { return slices.Equal(v.padded(len(release)), release) }

func (v version) compare(other version) int {
	length := max(len(v.release), len(other.release))
	return cmp.Or(slices.Compare(v.padded(length), other.padded(length)), slices.Compare(v.suffix[:], other.suffix[:]))
}
