package iptables

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"
	"unicode"

	"formula/jinja/value"
	"formula/states/host"
	"formula/states/internal/shared/firewall"
	"formula/states/internal/shared/tool"
)

// targetOptions belong to a target, so they must follow --jump.
const targetOptions = `j jump add-set and-mark and-tos checksum-fill clamp-mss-to-pmtu clustermac ctevents
	ctmask del-set ecn-tcp-remove exist expevents gateway hash-init hashmode helper label local-node log-ip-options
	log-level log-prefix log-tcp-options log-tcp-sequence log-uid mask new nfmask nflog-group nflog-prefix
	nflog-range nflog-size nflog-threshold nodst notrack on-ip on-port or-mark or-tos persistent queue-balance
	queue-bypass queue-num random random-fully rateest-ewmalog rateest-interval rateest-name reject-with restore
	restore-mark save-mark selctx set-class set-dscp set-dscp-class set-mark set-mss set-tos set-xmark
	strip-options timeout to to-destination to-ports to-source total-nodes tproxy-mark ttl-dec ttl-inc ttl-set type
	ulog-cprange ulog-nlgroup ulog-prefix ulog-qthreshold xor-mark xor-tos zone dst-pfx hl-dec hl-inc hl-set
	hmark-dport-mask hmark-dst-prefix hmark-mod hmark-offset hmark-proto-mask hmark-rnd hmark-spi-mask
	hmark-sport-mask hmark-src-prefix hmark-tuple led-always-blink led-delay led-trigger-id queue-cpu-fanout
	src-pfx to-port addr and-mask delude honeypot or-mask prefix reset reuse set-mac shift static tarpit tname ttl`

// spec is a rule's matches and target.
type spec struct {
	words []string // as iptables is given them
	text  string   // as reports show them
}

// parseSpec reads a rule that is written as on a command line, or as a list of its words.
func parseSpec(given any) (spec, error) {
	if items, isList := value.AsItems(given); isList {
		return specOf(value.Strs(items)), nil
	}
	words, err := host.Split(value.Str(given))
	return spec{words, value.Str(given)}, err
}

func specOf(words []string) spec {
	quoted := make([]string, len(words))
	for i, word := range words {
		quoted[i] = quote(word)
	}
	return spec{words, strings.Join(quoted, " ")}
}

// quote writes a word as iptables-restore reads it.
func quote(word string) string {
	if word != "" && !strings.ContainsAny(word, " \t\"'\\") {
		return word
	}
	return `"` + strings.NewReplacer(`\`, `\\`, `"`, `\"`).Replace(word) + `"`
}

// builder turns a state's options into a rule. It takes each option out as it writes it.
type builder struct {
	options *value.Dict
	words   []string
	parts   []string
	err     error
}

// buildSpec writes the options in Salt's order. iptables tells rules apart by the order of their matches, so in
// another order a rule that Salt made would be added once more.
func buildSpec(arguments *value.Dict) (spec, error) {
	b := &builder{options: firewall.Options(arguments)}
	if given, written := b.options.Delete("rule"); written {
		if b.options.Len() > 0 {
			return spec{}, fmt.Errorf("'rule' is the whole rule, so '%s' cannot be given too", b.options.Names()[0])
		}
		return parseSpec(given)
	}
	b.rename("target", "jump")
	if b.options.Get("match") != "policy" { // that match has a --proto of its own
		b.rename("proto", "protocol")
	}
	b.option("if", "-i")
	b.option("of", "-o")
	b.option("protocol", "-p")
	b.matches()
	b.sets()
	if b.options.Has("connstate") {
		b.load("state")
		b.option("connstate", "--state")
	}
	b.option("dport", "--dport")
	b.option("sport", "--sport")
	b.ports("dports")
	b.ports("sports")
	b.comment()
	if value.Truth(b.options.Get("set")) {
		b.option("set", "--match-set")
	}
	b.rest()
	return spec{b.words, strings.Join(b.parts, " ")}, b.err
}

func (b *builder) rename(from, to string) {
	if given, found := b.options.Delete(from); found {
		b.options.Set(to, given)
	}
}

// add writes text that may be several words, as in "--tcp-flags SYN,ACK SYN".
func (b *builder) add(text string) {
	words, err := host.Split(text)
	if err != nil {
		b.err = cmp.Or(b.err, fmt.Errorf("%s: %w", text, err))
	}
	b.words = append(b.words, words...)
	b.parts = append(b.parts, text)
}

// addText writes an option whose value is one word, whatever it holds. Quotes round all of it are not part of it.
func (b *builder) addText(flag, text string) {
	b.parts = append(b.parts, flag+` "`+text+`"`)
	if len(text) > 1 && strings.Count(text, `"`) == 2 && text[0] == '"' && text[len(text)-1] == '"' {
		text = text[1 : len(text)-1]
	}
	b.words = append(b.words, flag, text)
}

func (b *builder) load(match string) {
	if !slices.Contains(b.parts, "-m "+match) {
		b.add("-m " + match)
	}
}

func (b *builder) option(name, flag string) {
	given, found := b.options.Delete(name)
	if !found {
		return
	}
	negation, text := cutNegation(textOf(given))
	b.add(strings.TrimSuffix(negation+flag+" "+text, " "))
}

// textOf is an option's value. That of a flag such as syn is empty.
func textOf(given any) string {
	if items, isList := value.AsItems(given); isList || given == nil {
		return strings.Join(value.Strs(items), ",")
	}
	return value.Str(given)
}

// cutNegation splits "! 22" or "not 22" into "! " and the value. A name such as notebook0 is no negation.
func cutNegation(text string) (negation, rest string) {
	rest, negated := strings.CutPrefix(text, "!")
	if !negated {
		rest, negated = strings.CutPrefix(text, "not")
		negated = negated && (rest == "" || rest[0] == ' ' || unicode.IsDigit(rune(rest[0])))
	}
	if !negated {
		return "", text
	}
	return "! ", strings.TrimSpace(rest)
}

func (b *builder) matches() {
	given, _ := b.options.Delete("match")
	for _, match := range tool.CommaList(given) {
		b.add("-m " + match)
		if match == "recent" || match == "pknock" || match == "quota2" {
			b.option("name_", "--name")
		}
	}
	b.option("proto", "--proto")
}

func (b *builder) sets() {
	given, found := b.options.Delete("match-set")
	if !found {
		return
	}
	for _, item := range value.OneOrMany(given) {
		negation, set := cutNegation(value.Str(item))
		b.add("-m set " + negation + "--match-set " + set)
	}
}

// ports writes a list of ports. Negating one of them negates the list.
func (b *builder) ports(name string) {
	given, found := b.options.Delete(name)
	if !found {
		return
	}
	hasProtocol := slices.Contains(b.words, "-p") || b.options.Has("p")
	if !hasProtocol && !slices.Contains(b.parts, "-m multiport") {
		b.err = errors.New("Error: protocol must be specified")
	}
	b.load("multiport")
	ports := tool.CommaList(given)
	negation := ""
	for i, port := range ports {
		negated, bare := cutNegation(port)
		negation = cmp.Or(negation, negated)
		ports[i] = bare
	}
	b.add(negation + "--" + name + " " + strings.Join(ports, ","))
}

func (b *builder) comment() {
	if given, found := b.options.Delete("comment"); found {
		b.load("comment")
		b.addText("--comment", value.Str(given))
	}
}

// rest writes the other options as they were given, and then the target.
func (b *builder) rest() {
	ofTarget := strings.Fields(targetOptions)
	for _, name := range b.options.Names() {
		switch {
		case slices.Contains(ofTarget, name):
		case len(name) == 1:
			b.option(name, "-"+name)
		default:
			b.option(name, "--"+name)
		}
	}
	for _, name := range ofTarget {
		if !b.options.Has(name) {
			continue
		}
		text := textOf(b.options.Get(name))
		takesTwoWords := name == "add-set" || name == "del-set"
		if strings.ContainsFunc(text, unicode.IsSpace) && !takesTwoWords {
			b.addText("--"+name, text)
		} else {
			b.add(strings.TrimSuffix("--"+name+" "+text, " "))
		}
	}
}
