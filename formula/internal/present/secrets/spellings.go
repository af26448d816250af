package secrets

import (
	"encoding/base64"
	"html"
	"net/url"
	"regexp"
	"slices"
	"strings"

	"formula/jinja/json"
	"formula/jinja/value"
	"formula/jinja/yaml"
)

// shortestLine spares the lines of a longer secret that give nothing away, such as a lone brace.
const shortestLine = 4

// shortestRecased keeps a short secret, such as ON, from hiding an ordinary word.
const shortestRecased = 6

// mimeLine is where hashutil.base64_encodestring breaks its lines.
const mimeLine = 76

// spellings are the ways that templates commonly write a secret: as it is, quoted, encoded, or indented line by line.
func spellings(secret string) []string {
	all := quotings(secret)
	if len(secret) >= shortestRecased {
		all = append(all, strings.ToUpper(secret), strings.ToLower(secret))
	}
	number, _ := yaml.Load(secret, yaml.LoadOptions{}) // most secrets are no YAML
	switch number.(type) {
	case int, float64: // pasted unquoted, 0123456 loses its zero
		if len(value.Str(number)) >= shortestLine {
			all = append(all, value.Str(number))
		}
	}
	for _, whole := range []string{secret, secret + "\n"} {
		encoded := base64.StdEncoding.EncodeToString([]byte(whole))
		all = append(all, encoded)
		for line := range slices.Chunk([]byte(encoded), mimeLine) {
			if len(line) > shortestLine {
				all = append(all, string(line))
			}
		}
	}
	for line := range strings.Lines(secret) {
		line = strings.TrimSpace(line)
		if len(line) >= shortestLine {
			all = append(all, line)
		}
	}
	return all
}

// quotings are what one quoting filter makes of a secret. They catch one with too few letters to have fragments.
func quotings(secret string) []string {
	repr := value.Repr(secret)
	all := []string{
		secret,
		repr[1 : len(repr)-1],
		strings.ReplaceAll(secret, "'", "''"),
		strings.ReplaceAll(secret, "'", `'"'"'`),
		html.EscapeString(secret),
		url.QueryEscape(secret),
		url.PathEscape(secret),
		strings.ReplaceAll(url.QueryEscape(secret), "+", "%20"),
		strings.NewReplacer("-", `\-`, "&", `\&`, "~", `\~`, "#", `\#`, " ", `\ `).Replace(regexp.QuoteMeta(secret)),
	}
	forHTML := strings.NewReplacer("'", `\u0027`, "&", `\u0026`, "<", `\u003c`, ">", `\u003e`) // as tojson writes them
	for _, ascii := range []bool{false, true} {
		quoted, err := json.Dump(secret, json.Options{ASCII: ascii})
		if err == nil {
			inner := quoted[1 : len(quoted)-1]
			all = append(all, inner, forHTML.Replace(inner))
		}
	}
	return all
}

// insideBase64 returns what a secret becomes when it is encoded along with other text, as in "user:password".
// Base64 takes three bytes at a time, so there is one form for each place in a group where the secret may start.
func insideBase64(secret string) (forms []string) {
	for skipped := range min(3, len(secret)) {
		groups := (len(secret) - skipped) / 3
		if groups >= 2 { // one group is common in any encoded text
			forms = append(forms, base64.StdEncoding.EncodeToString([]byte(secret[skipped:skipped+3*groups])))
		}
	}
	return forms
}
