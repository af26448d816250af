package manifest

import (
	"net/http"
	"strings"

	"formula/states/kube"
)

// The server says these things only in words.
var (
	unknownField  = lazyRegexp(`unknown field "([^"]+)"|(\S+): field not declared in schema`)
	wrongType     = lazyRegexp(`Go struct field \w*\.(\S+) of type`)
	missingObject = lazyRegexp(`serviceaccount "([^"]+)" not found|no PriorityClass with name (\S+) was found`)
	unfitPatch    = lazyRegexp(`failed to create typed patch object|failed to convert new object`)
	lacksRight    = lazyRegexp(`User ".*" cannot \w+ resource`)
)

// isVerdict tells a refusal of the object from one of the user, and from a fault of the server.
func isVerdict(refusal *kube.Refusal) bool {
	switch {
	case refusal.Code == http.StatusUnauthorized, refusal.Code == http.StatusTooManyRequests:
		return false
	case refusal.Code == http.StatusForbidden:
		return !lacksRight().MatchString(refusal.Message)
	case refusal.Code >= http.StatusInternalServerError: // which is how a patch that does not fit the schema is refused
		return unfitPatch().MatchString(refusal.Message)
	}
	return true
}

// lacksRendered says whether the server only misses an object that applying the run's files would give it.
func lacksRendered(refusal *kube.Refusal, o *object, rendered inventory) bool {
	missing := missingObject().FindStringSubmatch(refusal.Message)
	switch {
	case missing == nil:
		return false
	case missing[1] == "default": // it comes with its namespace
		return rendered.has("Namespace", o.text("metadata.namespace"))
	case missing[1] != "":
		// One that names no namespace goes where kubectl is told to put it.
		return rendered.has("ServiceAccount", o.namespace()+"/"+missing[1]) ||
			rendered.has("ServiceAccount", "/"+missing[1])
	}
	return rendered.has("PriorityClass", missing[2])
}

// objections has a finding for each field that a refusal names. The server quotes values, so of a secret object
// only the names of fields are repeated.
func objections(o *object, refusal *kube.Refusal) []Finding {
	var all []Finding
	for _, cause := range refusal.Details.Causes {
		reason := cause.Message
		if o.secret {
			reason, _, _ = strings.Cut(reason, ":") // such as "Invalid value"
		}
		if cause.Field != "" {
			all = append(all, o.finding(Refused, cause.Field, cause.Field+": "+reason))
		}
	}
	if len(all) > 0 {
		return all
	}
	for _, found := range unknownField().FindAllStringSubmatch(refusal.Message, -1) {
		field := strings.TrimPrefix(found[1]+found[2], ".")
		all = append(all, o.finding(Refused, field, "there is no field "+field))
	}
	if len(all) > 0 {
		return all
	}
	field := ""
	if found := wrongType().FindStringSubmatch(refusal.Message); found != nil {
		field = found[1]
	}
	switch {
	case !o.secret:
		return []Finding{o.finding(Refused, field, refusal.Message)}
	case field != "":
		return []Finding{o.finding(Refused, field, field+" has a value of the wrong type")}
	case strings.Contains(refusal.Message, "illegal base64 data"):
		return []Finding{o.finding(Refused, "data", "data has a value that is not base64")}
	}
	return []Finding{o.finding(Refused, "", "the server refuses it, in words that may quote its secrets")}
}
