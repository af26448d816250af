package docker

// Conversions from the spellings of Salt's arguments to the values of the Engine API.

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"formula/jinja/value"
	"formula/states/host"
	"formula/states/internal/shared/tool"
)

type converter func(given any) (any, error)

func asGiven(given any) (any, error) { return given, nil }
func asText(given any) (any, error)  { return value.Str(given), nil }
func asFlag(given any) (any, error)  { return value.Truth(given), nil }
func asTexts(given any) (any, error) { return value.ListOf(tool.CommaList(given)), nil }

func asNumber(given any) (any, error) {
	number, err := strconv.Atoi(value.Str(given))
	if err != nil {
		return nil, fmt.Errorf("'%s' is not an integer", value.Str(given))
	}
	return number, nil
}

// asSize reads a number of bytes, such as 512m or 1.5GB.
func asSize(given any) (any, error) {
	digits := strings.TrimSuffix(strings.ToLower(value.Str(given)), "b")
	unit := 1
	for power, suffix := range []string{"k", "m", "g"} {
		if rest, found := strings.CutSuffix(digits, suffix); found {
			digits, unit = rest, 1<<(10*(power+1))
		}
	}
	size, err := strconv.ParseFloat(digits, 64)
	if err != nil {
		return nil, fmt.Errorf("'%s' is not a size such as 512m", value.Str(given))
	}
	return int(size * float64(unit)), nil
}

func asCommand(given any) (any, error) {
	if words, isList := value.AsItems(given); isList {
		return value.ListOf(value.Strs(words)), nil
	}
	words, err := host.Split(value.Str(given))
	return value.ListOf(words), err
}

// readPairs reads a mapping, or a list of mappings and of texts such as KEY=VALUE. A key alone has the value None.
func readPairs(given any, separator string) *value.Dict {
	items := value.OneOrMany(given)
	if text, isText := value.AsText(given); isText {
		items = value.ListOf(tool.CommaList(text)).Items
	}
	pairs := value.NewDict()
	for _, item := range items {
		if mapping, isMapping := item.(*value.Dict); isMapping {
			pairs.Update(mapping)
			continue
		}
		key, text, isPair := strings.Cut(value.Str(item), separator)
		if isPair {
			pairs.Set(strings.TrimSpace(key), strings.TrimSpace(text))
		} else {
			pairs.Set(key, nil)
		}
	}
	return pairs
}

func asMapping(given any) (any, error) {
	mapping := value.NewDict()
	for key, v := range readPairs(given, "=").All() {
		if v == nil {
			v = ""
		}
		mapping.Set(value.Str(key), value.Str(v))
	}
	return mapping, nil
}

// asJoined gives a list of texts such as KEY=VALUE.
func asJoined(separator string) converter {
	return func(given any) (any, error) {
		joined := value.NewList()
		for key, v := range readPairs(given, separator).All() {
			if v == nil {
				joined.Append(value.Str(key))
			} else {
				joined.Append(value.Str(key) + separator + value.Str(v))
			}
		}
		return joined, nil
	}
}

// asLinks lets a container's name be its own alias.
func asLinks(given any) (any, error) {
	links := value.NewList()
	for name, alias := range readPairs(given, ":").All() {
		links.Append(value.Str(name) + ":" + value.Str(cmp.Or(alias, name)))
	}
	return links, nil
}

func asPaths(given any) (any, error) {
	paths := value.NewDict()
	for _, path := range tool.CommaList(given) {
		if !strings.HasPrefix(path, "/") {
			return nil, fmt.Errorf("'%s' is not an absolute path", path)
		}
		paths.Set(path, value.NewDict())
	}
	return paths, nil
}

func asBinds(given any) (any, error) {
	mapping, isMapping := given.(*value.Dict)
	if !isMapping {
		return asTexts(given)
	}
	binds := value.NewList()
	for source, target := range mapping.All() {
		fields, isMapping := target.(*value.Dict)
		if !isMapping {
			fields = value.NewDict("bind", target)
		}
		mode := cmp.Or(fields.Text("mode"), "rw")
		if fields.Flag("ro") {
			mode = "ro"
		}
		binds.Append(value.Str(source) + ":" + fields.Text("bind") + ":" + mode)
	}
	return binds, nil
}

// each converts the items of a list that are text, and takes its mappings as the API's own.
func each(convert func(text string) (*value.Dict, error)) converter {
	return func(given any) (any, error) {
		items := value.OneOrMany(given)
		if text, isText := value.AsText(given); isText {
			items = value.ListOf(tool.CommaList(text)).Items
		}
		converted := value.NewList()
		for _, item := range items {
			if _, isMapping := item.(*value.Dict); !isMapping {
				var err error
				item, err = convert(value.Str(item))
				if err != nil {
					return nil, err
				}
			}
			converted.Append(item)
		}
		return converted, nil
	}
}

// device reads OUTSIDE[:INSIDE[:RIGHTS]].
func device(text string) (*value.Dict, error) {
	parts := append(strings.Split(text, ":"), "", "")
	return value.NewDict("PathOnHost", parts[0], "PathInContainer", cmp.Or(parts[1], parts[0]),
		"CgroupPermissions", cmp.Or(parts[2], "rwm")), nil
}

// deviceLimits reads a list of PATH:AMOUNT.
func deviceLimits(key string, convert converter) converter {
	return each(func(text string) (*value.Dict, error) {
		path, amount, _ := strings.Cut(text, ":")
		number, err := convert(amount)
		return value.NewDict("Path", path, key, number), err
	})
}

// ulimit reads NAME=SOFT[:HARD].
func ulimit(text string) (*value.Dict, error) {
	name, limits, _ := strings.Cut(text, "=")
	softText, hardText, _ := strings.Cut(limits, ":")
	soft, errSoft := asNumber(softText)
	hard, errHard := asNumber(cmp.Or(hardText, softText))
	return value.NewDict("Name", name, "Soft", soft, "Hard", hard), cmp.Or(errSoft, errHard)
}

// asRestartPolicy reads NAME[:RETRIES].
func asRestartPolicy(given any) (any, error) {
	if policy, isMapping := given.(*value.Dict); isMapping {
		given = policy.Text("Name") + ":" + policy.Text("MaximumRetryCount")
	}
	if given == false { // YAML has made a boolean of no
		given = "no"
	}
	name, retries, _ := strings.Cut(value.Str(given), ":")
	count, err := asNumber(cmp.Or(retries, "0"))
	return value.NewDict("Name", name, "MaximumRetryCount", count), err
}

// withKeys spells the keys of a mapping as the API does, whatever their case and underscores.
func withKeys(given any, keys ...string) (*value.Dict, error) {
	respelled := value.NewDict()
	for key, v := range readPairs(given, "=").All() {
		bare := strings.ReplaceAll(value.Str(key), "_", "")
		index := slices.IndexFunc(keys, func(known string) bool { return strings.EqualFold(known, bare) })
		if index < 0 {
			return nil, fmt.Errorf("'%s' is none of %s", value.Str(key), strings.Join(keys, ", "))
		}
		respelled.Set(keys[index], v)
	}
	return respelled, nil
}

func asHealthcheck(given any) (any, error) {
	check, err := withKeys(given, "Test", "Interval", "Timeout", "Retries", "StartPeriod")
	if command, isText := value.AsText(check.Get("Test")); isText {
		check.Set("Test", value.NewList("CMD-SHELL", command))
	}
	return check, err
}

func asLogConfig(given any) (any, error) {
	config, err := withKeys(given, "Type", "Config")
	options, _ := asMapping(config.Get("Config"))
	return value.NewDict("Type", config.Text("Type"), "Config", options), err
}

// portRange reads FIRST[-LAST].
func portRange(text string) ([]string, error) {
	firstText, lastText, _ := strings.Cut(text, "-")
	first, errFirst := strconv.ParseUint(firstText, 10, 16)
	last, errLast := strconv.ParseUint(cmp.Or(lastText, firstText), 10, 16)
	if errFirst != nil || errLast != nil || first > last {
		return nil, fmt.Errorf("'%s' is non-numeric or an invalid port range", text)
	}
	var ports []string
	for port := first; port <= last; port++ {
		ports = append(ports, strconv.FormatUint(port, 10))
	}
	return ports, nil
}

// containerPorts reads FIRST[-LAST][/PROTOCOL], and gives names such as 80/tcp.
func containerPorts(text string) ([]string, error) {
	numbers, protocol, _ := strings.Cut(text, "/")
	ports, err := portRange(numbers)
	for i := range ports {
		ports[i] += "/" + strings.ToLower(cmp.Or(protocol, "tcp"))
	}
	return ports, err
}

func asPorts(given any) (any, error) {
	exposed := value.NewDict()
	for _, text := range tool.CommaList(given) {
		ports, err := containerPorts(text)
		if err != nil {
			return nil, err
		}
		for _, port := range ports {
			exposed.Set(port, value.NewDict())
		}
	}
	return exposed, nil
}

// asPortBindings reads a list of [[ADDRESS:]OUTSIDE:]INSIDE, or a mapping from each inside port to the outside ones.
func asPortBindings(given any) (any, error) {
	var texts []string
	if mapping, isMapping := given.(*value.Dict); isMapping {
		for inside, outside := range mapping.All() {
			for _, one := range value.OneOrMany(cmp.Or(outside, any(""))) {
				texts = append(texts, value.Str(one)+":"+value.Str(inside))
			}
		}
	} else {
		texts = tool.CommaList(given)
	}
	bindings := value.NewDict()
	for _, text := range texts {
		if err := addBinding(bindings, text); err != nil {
			return nil, fmt.Errorf("%s: %w", text, err)
		}
	}
	return bindings, nil
}

func addBinding(bindings *value.Dict, text string) error {
	outsideText, insideText := cutLastColon(text)
	address, outsideText := cutLastColon(outsideText)
	inside, err := containerPorts(insideText)
	if err != nil {
		return err
	}
	outside := make([]string, len(inside)) // for an empty one, the daemon picks a port
	if outsideText != "" {
		outside, err = portRange(outsideText)
	}
	if err != nil || len(outside) != len(inside) {
		return cmp.Or(err, errors.New("the two ranges have different numbers of ports"))
	}
	for i, port := range inside {
		binding := value.NewDict("HostIp", strings.Trim(address, "[]"), "HostPort", outside[i])
		bindings.Set(port, value.NewList(append(value.OneOrMany(bindings.Get(port)), binding)...))
	}
	return nil
}

func cutLastColon(text string) (before, after string) {
	colon := strings.LastIndex(text, ":")
	return text[:max(colon, 0)], text[colon+1:]
}
