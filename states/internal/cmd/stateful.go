package cmd

import (
	"errors"
	"fmt"
	"strings"

	"formula/jinja/json"
	"formula/jinja/value"
	"formula/states"
	"formula/states/host"
)

// selfReported replaces a command's result with what the command itself says that it changed.
func selfReported(ran states.Result) (states.Result, error) {
	result := states.Result{Status: ran.Status}
	stdout := ran.Changes.Text("stdout")
	if stdout == "" {
		result.Comment = ran.Changes.Text("stderr")
		return result, nil
	}
	report, rest, err := parseReport(stdout)
	if errors.Is(err, errNoPairs) {
		result.Changes = ran.Changes
	}
	if err != nil {
		return result, err
	}
	result.Comment = report.Text("comment")
	report.Delete("comment")
	changed, given := report.Lookup("changed")
	word := strings.ToLower(value.Str(changed))
	switch {
	case !given, word == "false", word == "no", word == "0":
		return result, nil
	case word != "true" && word != "yes" && word != "1":
		return result, fmt.Errorf("Failed parsing boolean value: %s", value.Str(changed))
	}
	for key, v := range ran.Changes.All() {
		if !report.Has(key) {
			report.Set(key, v)
		}
	}
	report.Set("stdout", rest)
	result.Changes = report
	return result, nil
}

var errNoPairs = errors.New("Failed parsing script output! Stdout must be JSON or a line of name=value pairs.")

// parseReport reads output that is one JSON object, or that ends in a line of name=value words.
// Rest is what came before.
func parseReport(stdout string) (report *value.Dict, rest string, err error) {
	if data, err := json.Load(stdout); err == nil {
		report, ok := data.(*value.Dict)
		if !ok {
			return nil, "", errors.New("script JSON output must be a JSON object (e.g., {})!")
		}
		return report, "", nil
	}
	end := max(0, strings.LastIndexByte(strings.TrimRight(stdout, " \t\r\n"), '\n'))
	words, err := host.Split(stdout[end:])
	if err != nil {
		return nil, "", errNoPairs
	}
	report = value.NewDict()
	for _, word := range words {
		if strings.Count(word, "=") != 1 {
			return nil, "", errNoPairs
		}
		name, text, _ := strings.Cut(word, "=")
		report.Set(name, text)
	}
	return report, stdout[:end], nil
}
