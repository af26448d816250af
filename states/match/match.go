// Package match says whether a host is among those that a Salt target names.
package match

import (
	"fmt"
	"log/slog"
	"net/netip"
	"slices"
	"strings"

	"formula/jinja/diag"
	"formula/jinja/pyre"
	"formula/jinja/value"
)

// Subject is the host being matched. Any of its dicts may be nil.
type Subject struct {
	ID                         string
	Grains, Pillar, Nodegroups *value.Dict
	// Data is the minion's data store, which only the data matcher reads.
	Data *value.Dict
	// Delimiter separates the keys in a grain or pillar expression; "" for a colon.
	Delimiter string
	// Log, if set, is told of expressions that cannot be read.
	Log *slog.Logger

	strict bool // an expression that cannot be read is an error
}

// Target matches an expression of one kind: glob, pcre, list, grain, grain_pcre, pillar, pillar_pcre,
// pillar_exact, ipcidr, nodegroup, compound or data. As in Salt, a malformed compound or address
// expression is logged and matches nothing.
func Target(s Subject, kind, expression string) (matched bool, err error) {
	defer value.Catch(&err)
	switch kind {
	case "glob":
		return pyre.Glob(expression, s.ID), nil
	case "pcre":
		return byRegexp(expression, s.ID)
	case "list":
		return slices.Contains(strings.Split(expression, ","), s.ID), nil
	case "grain":
		return s.nested(s.Grains, expression, byGlob)
	case "grain_pcre":
		return s.nested(s.Grains, expression, byLenientRegexp)
	case "pillar":
		return s.nested(s.Pillar, expression, byGlob)
	case "pillar_pcre":
		return s.nested(s.Pillar, expression, byLenientRegexp)
	case "pillar_exact":
		return s.nested(s.Pillar, expression, byEquality)
	case "ipcidr":
		return s.hasAddress(expression)
	case "nodegroup":
		return s.inNodegroup(expression)
	case "compound":
		return s.compound(strings.Fields(expression), expression)
	case "data":
		return s.stored(expression), nil
	}
	kinds := []string{
		"glob", "pcre", "list", "grain", "grain_pcre", "pillar", "pillar_pcre", "pillar_exact",
		"ipcidr", "nodegroup", "compound", "data",
	}
	return false, fmt.Errorf("unknown matcher '%s'%s", kind, diag.DidYouMean(kind, kinds))
}

func byRegexp(pattern, text string) (bool, error) {
	compiled, err := pyre.Compile(pattern, 0)
	if err != nil {
		return false, err
	}
	found, err := compiled.Match(text)
	return found != nil, err
}

func (s Subject) hasAddress(expression string) (bool, error) {
	network, err := netip.ParsePrefix(expression)
	if address, addressErr := netip.ParseAddr(expression); addressErr == nil {
		network, err = address.Prefix(address.BitLen())
	}
	if err != nil || network != network.Masked() {
		return s.malformed(expression, "it is neither an IP address nor a network"), nil
	}
	grain := "ipv6"
	if network.Addr().Is4() {
		grain = "ipv4"
	}
	return slices.ContainsFunc(value.OneOrMany(s.Grains.Get(grain)), func(text any) bool {
		address, err := netip.ParseAddr(value.Str(text))
		return err == nil && network.Contains(address)
	}), nil
}

// malformed reports an expression that cannot be read, and gives false, since it matches nothing.
func (s Subject) malformed(expression, why string) bool {
	if s.strict {
		value.Abort(fmt.Errorf("cannot read the target '%s': %s", expression, why))
	}
	if s.Log != nil {
		s.Log.Error(fmt.Sprintf("The target '%s' matches nothing: %s", expression, why))
	}
	return false
}

// stored matches key:pattern against the data store.
func (s Subject) stored(expression string) bool {
	parts := strings.Split(expression, ":")
	if len(parts) < 2 {
		return false
	}
	switch stored := s.Data.Get(parts[0]).(type) {
	case nil:
		return false
	case *value.Dict:
		return stored.Has(parts[1])
	case *value.List:
		return slices.ContainsFunc(stored.Items, func(item any) bool {
			return pyre.Glob(strings.ToLower(parts[1]), strings.ToLower(value.Str(item)))
		})
	default:
		return pyre.Glob(parts[1], value.Str(stored))
	}
}
