package nftables

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"formula/jinja/value"
	"formula/states/internal/shared/firewall"
	"formula/states/internal/shared/tool"
)

// builder turns a state's options into a rule. It takes each option out as it writes it.
type builder struct {
	options *value.Dict
	parts   []string
	empty   string // an option that was given with no value
}

// buildRule writes the options in Salt's order, which is part of what makes two rules the same.
// It refuses an option that it does not know: leaving it out would make a rule that matches more than was meant.
func buildRule(family string, arguments *value.Dict) (string, error) {
	b := &builder{options: firewall.Options(arguments)}
	for _, unused := range []string{"match", "comment", "index", "save_filename"} {
		b.options.Delete(unused)
	}
	if b.options.Has("rule") {
		b.add("%s", b.take("rule"))
	} else if err := b.matches(family); err != nil {
		return "", err
	} else {
		b.verdict()
	}
	if b.options.Len() > 0 {
		return "", fmt.Errorf("'%s' is not supported in an nftables rule; give the whole rule as 'rule'",
			b.options.Names()[0])
	}
	text := strings.Join(b.parts, " ")
	return text, checkOneCommand(text)
}

// checkOneCommand refuses text that would end the rule early, and have the rest run as a command or dropped.
func checkOneCommand(text string) error {
	depth := 0
	quoted := false
	for _, r := range text {
		switch {
		case r == '"':
			quoted = !quoted
		case r == '{' && !quoted:
			depth++
		case r == '}' && !quoted:
			depth--
		}
		if depth < 0 || r == '\n' || !quoted && (r == '#' || r == ';' && depth == 0) {
			return fmt.Errorf("A rule cannot hold %q there: %s", r, text)
		}
	}
	if quoted || depth > 0 {
		return fmt.Errorf("The rule leaves a quote or a brace open: %s", text)
	}
	return nil
}

// take returns the value of an option that has several names. A list is joined with commas.
func (b *builder) take(names ...string) (text string) {
	found := ""
	for _, name := range names {
		given, isGiven := b.options.Delete(name)
		if isGiven {
			found = name
		}
		if given != nil {
			text = cmp.Or(text, strings.TrimSpace(strings.Join(value.Strs(value.OneOrMany(given)), ", ")))
		}
	}
	if text == "" {
		b.empty = cmp.Or(b.empty, found)
	}
	return text
}

// add writes a part of the rule, unless its value is empty.
func (b *builder) add(format, text string) {
	if text != "" {
		b.parts = append(b.parts, fmt.Sprintf(format, text))
	}
}

func (b *builder) matches(family string) error {
	b.add("meta iifname %s", interfaceName(b.take("if")))
	b.add("meta oifname %s", interfaceName(b.take("of")))
	b.add("ct state { %s }", strings.ToLower(b.take("connstate")))
	impliesProtocol := b.options.Has("icmp-type") || b.options.Has("icmpv6-type")
	b.add("icmp type { %s }", b.take("icmp-type"))
	b.add("icmpv6 type { %s }", b.take("icmpv6-type"))
	b.add("meta pkttype { %s }", b.take("pkttype"))
	if counter, given := b.options.Delete("counter"); given && counter != false {
		b.add("%s", "counter")
	}
	b.address(family, "saddr", b.take("saddr", "source"))
	b.address(family, "daddr", b.take("daddr", "destination"))

	protocol := b.take("proto", "protocol")
	for _, name := range []string{"dport", "sport", "dports", "sports"} {
		ports := strings.ReplaceAll(b.take(name), ":", "-")
		if ports == "" {
			continue
		}
		if protocol == "" {
			return errors.New("A rule with a port needs 'proto'")
		}
		if strings.HasSuffix(name, "s") {
			ports = highestFirst(ports)
		}
		b.add("%s", fmt.Sprintf("%s %s { %s }", protocol, strings.TrimSuffix(name, "s"), ports))
		impliesProtocol = true
	}
	if !impliesProtocol {
		b.add("meta l4proto %s", protocol)
	}
	if b.empty != "" { // often a list that is missing from pillar
		return fmt.Errorf("'%s' is empty, and without it the rule would match more than was meant", b.empty)
	}
	return nil
}

// interfaceName quotes a name that nft would not read as one word, such as eth* or 6in4.
func interfaceName(name string) string {
	if name != "" && isName(strings.TrimSuffix(name, "*")) && (strings.HasSuffix(name, "*") || name[0] <= '9') {
		return `"` + name + `"`
	}
	return name
}

func (b *builder) address(family, field, addresses string) {
	header := "ip"
	if family == "ip6" || family != "ip" && strings.Contains(addresses, ":") {
		header = "ip6"
	}
	if strings.Contains(addresses, ",") && !strings.Contains(addresses, "{") {
		addresses = "{ " + addresses + " }"
	}
	b.add(header+" "+field+" %s", addresses)
}

func highestFirst(list string) string {
	ports := tool.CommaList(list)
	slices.SortStableFunc(ports, func(a, b string) int {
		first, _ := strconv.Atoi(a) // a name or a range goes last
		second, _ := strconv.Atoi(b)
		return second - first
	})
	return strings.Join(ports, ", ")
}

func (b *builder) verdict() {
	verdict := b.take("target", "jump", "j")
	capitalized := []string{"ACCEPT", "DROP", "REJECT", "RETURN", "LOG", "MASQUERADE", "SNAT", "DNAT", "REDIRECT"}
	if slices.Contains(capitalized, verdict) { // as iptables spells them
		verdict = strings.ToLower(verdict)
	}
	redirect := b.take("redirect-to", "to-port")
	rejection := b.take("reject-with")
	isRepeated := verdict == "redirect" && redirect != "" || verdict == "reject" && rejection != ""
	if !isRepeated {
		b.add("%s", verdict)
	}
	b.add("redirect to %s", redirect)
	b.add("to :%s", b.take("to-ports"))
	b.add("%s", b.take("to-source"))
	b.add("%s", b.take("to-destination"))
	b.add("reject with %s", rejection)
}
