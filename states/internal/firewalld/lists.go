package firewalld

import (
	"cmp"
	"fmt"
	"net"
	"slices"
	"strconv"
	"strings"

	"formula/jinja/value"
	"formula/states/host"
)

// list is a setting of a zone or a service that has many items.
type list struct {
	argument string // of the state
	report   string // its key in the changes
	heading  string // in firewall-cmd's listing
	option   string // follows --add- and --remove-
	// covers says whether some items give all that another does. If nil, it must be one of them.
	covers func(items []string, item string) bool
}

var (
	icmpBlocks = list{"block_icmp", "icmp_types", "icmp-blocks", "icmp-block", nil}
	ports      = list{"ports", "ports", "ports", "port", coversPort}
	forwards   = list{"port_fwd", "port_fwd", "forward-ports", "forward-port", nil}
	services   = list{"services", "services", "services", "service", nil}
	interfaces = list{"interfaces", "interfaces", "interfaces", "interface", nil}
	sources    = list{"sources", "sources", "sources", "source", coversSource}
	richRules  = list{"rich_rules", "rich_rules", "rich rules", "rich-rule", coversRichRule}
	protocols  = list{"protocols", "protocols", "protocols", "protocol", nil}
)

// in returns the list's items in the settings of a zone or a service.
func (l list) in(settings *value.Dict) (items []string) {
	lines, _ := value.AsItems(settings.Get(l.heading))
	for _, line := range value.Strs(lines) {
		if l.option != richRules.option {
			items = append(items, strings.Fields(line)...)
		} else if line != "" {
			items = append(items, line)
		}
	}
	return items
}

// edit is what must be done to a list.
type edit struct {
	list
	before, after []string
	add, remove   []string
}

// compare returns nil if the list is right.
func (l list) compare(current, wanted []string, prune bool) *edit {
	covers := l.covers
	if covers == nil {
		covers = slices.Contains[[]string]
	}
	e := &edit{list: l, before: current}
	for _, item := range current {
		if prune && !covers(wanted, item) {
			e.remove = append(e.remove, item)
		} else {
			e.after = append(e.after, item)
		}
	}
	for _, item := range wanted {
		if !covers(e.after, item) {
			e.add = append(e.add, item)
			e.after = append(e.after, item)
		}
	}
	if prune {
		e.after = wanted
	}
	if len(e.add)+len(e.remove) == 0 {
		return nil
	}
	return e
}

// commands removes first, since firewalld merges a new range of ports with one that it overlaps.
func (e *edit) commands(scope string) (commands [][]string) {
	for i, items := range [][]string{e.remove, e.add} {
		command := []string{"--permanent", scope}
		for _, item := range items {
			command = append(command, fmt.Sprintf("--%s-%s=%s", []string{"remove", "add"}[i], e.option, item))
		}
		if len(items) > 0 {
			commands = append(commands, command)
		}
	}
	return commands
}

// shown returns items as the changes show them.
func (l list) shown(items []string) *value.List {
	if l.option != forwards.option {
		return value.ListOf(items)
	}
	shown := value.NewList()
	for _, item := range items {
		f := parseForward(item)
		shown.Append(value.NewDict("Source port", f.port, "Destination port", f.toPort, "Protocol", f.protocol,
			"Destination address", f.toAddress))
	}
	return shown
}

// written returns items as a state is given them.
func (l list) written(items []string) *value.List {
	if l.option != forwards.option {
		return value.ListOf(items)
	}
	written := value.NewList()
	for _, item := range items {
		f := parseForward(item)
		written.Append(strings.Join([]string{f.port, f.toPort, f.protocol, f.toAddress}, ":"))
	}
	return written
}

type forward struct{ port, protocol, toPort, toAddress string }

func (f forward) String() string {
	return fmt.Sprintf("port=%s:proto=%s:toport=%s:toaddr=%s", f.port, f.protocol, f.toPort, f.toAddress)
}

func parseForward(listed string) (f forward) {
	rest := strings.TrimPrefix(listed, "port=")
	f.port, rest, _ = strings.Cut(rest, ":proto=")
	f.protocol, rest, _ = strings.Cut(rest, ":toport=")
	f.toPort, f.toAddress, _ = strings.Cut(rest, ":toaddr=")
	return f
}

// listedForwards turns each PORT:TO_PORT:PROTOCOL[:ADDRESS] into firewalld's spelling.
func listedForwards(written []string) (listed []string, err error) {
	for _, item := range written {
		fields := append(strings.SplitN(item, ":", 4), "")
		if len(fields) < 4 {
			return nil, fmt.Errorf("port_fwd: '%s' is not PORT:TO_PORT:PROTOCOL or PORT:TO_PORT:PROTOCOL:ADDRESS", item)
		}
		listed = append(listed, forward{fields[0], fields[2], fields[1], fields[3]}.String())
	}
	return listed, nil
}

type portRange struct {
	first, last int
	protocol    string
}

// parsePorts reads 80/tcp, 8000-8010/tcp or http/tcp.
func parsePorts(item string) (r portRange, ok bool) {
	numbers, protocol, _ := strings.Cut(item, "/")
	if port, err := net.LookupPort(protocol, numbers); err == nil {
		return portRange{port, port, protocol}, true
	}
	from, to, _ := strings.Cut(numbers, "-")
	first, firstErr := strconv.Atoi(from)
	last, lastErr := strconv.Atoi(cmp.Or(to, from))
	return portRange{min(first, last), max(first, last), protocol}, firstErr == nil && lastErr == nil
}

// coversPort allows for firewalld's merging of ranges.
func coversPort(items []string, item string) bool {
	wanted, ok := parsePorts(item)
	if !ok || slices.Contains(items, item) {
		return slices.Contains(items, item)
	}
	var ranges []portRange
	for _, other := range items {
		if r, ok := parsePorts(other); ok && r.protocol == wanted.protocol {
			ranges = append(ranges, r)
		}
	}
	slices.SortFunc(ranges, func(a, b portRange) int { return a.first - b.first })
	next := wanted.first
	for _, r := range ranges {
		if r.first <= next {
			next = max(next, r.last+1)
		}
	}
	return next > wanted.last
}

// coversSource ignores case, since firewalld writes hardware addresses in capitals.
func coversSource(items []string, item string) bool {
	return slices.ContainsFunc(items, func(other string) bool {
		return other == item || !strings.HasPrefix(item, "ipset:") && strings.EqualFold(other, item)
	})
}

func coversRichRule(items []string, item string) bool {
	if slices.Contains(items, item) {
		return true
	}
	wanted := richRuleMeaning(item)
	return slices.ContainsFunc(items, func(other string) bool { return slices.Equal(richRuleMeaning(other), wanted) })
}

// richRuleMeaning lists a rule's elements and their attributes, whatever their order and their quotes.
func richRuleMeaning(rule string) (meaning []string) {
	words, err := host.Split(rule)
	if err != nil {
		return []string{rule}
	}
	element := ""
	for _, word := range words {
		name, text, isAttribute := strings.Cut(word, "=")
		switch {
		case word == "priority=0" || name == "invert" && (strings.EqualFold(text, "false") || text == "no"):
			// These are the defaults.
		case name == "family" || name == "priority":
			meaning = append(meaning, word)
		case name == "invert" || strings.EqualFold(word, "not"):
			meaning = append(meaning, element+" not")
		case name == "mac":
			meaning = append(meaning, element+" "+strings.ToLower(word))
		case isAttribute:
			meaning = append(meaning, element+" "+word)
		case word == "limit": // belongs to the log or the action before it
			element += " limit"
		default:
			element = word
			meaning = append(meaning, word)
		}
	}
	slices.Sort(meaning)
	return meaning
}
