package check

import (
	"cmp"
	"fmt"
	"net/url"
	"path/filepath"
	"strings"

	"formula/formula/internal/present/visible"
	"formula/formula/internal/release"
	"formula/jinja/json"
	"formula/jinja/value"
)

// Formats are the names that Format takes, the default first.
var Formats = []string{"text", "json", "sarif", "github"}

// Format writes findings for people, for programs, for code scanning, or as GitHub's workflow commands.
func Format(format string, findings []Finding) (string, error) {
	switch format {
	case "json":
		return dump(asData(findings))
	case "sarif":
		return dump(asSARIF(findings))
	case "github":
		return eachLine(findings, annotation), nil
	}
	return eachLine(findings, plain), nil
}

func dump(data any) (string, error) {
	text, err := json.Dump(data, json.Options{Indent: new(2), ASCII: true})
	return text + "\n", err
}

func eachLine(findings []Finding, line func(Finding) string) string {
	var text strings.Builder
	for _, finding := range findings {
		text.WriteString(line(finding) + "\n")
	}
	return text.String()
}

func plain(f Finding) string {
	line := fmt.Sprintf("%s: %s [%s]", f.Rule.Severity, f.Message, f.Rule.Name)
	if f.At.File != "" {
		line = f.At.String() + ": " + line
	}
	return visible.Line(line)
}

func annotation(f Finding) string {
	properties := "title=" + f.Rule.Name
	if f.At.File != "" {
		file := strings.NewReplacer("%", "%25", ":", "%3A", ",", "%2C").Replace(visible.Line(f.At.File))
		properties = fmt.Sprintf("file=%s,line=%d,%s", file, max(f.At.Line, 1), properties)
	}
	return fmt.Sprintf("::%s %s::%s",
		f.Rule.Severity, properties, strings.ReplaceAll(visible.Line(f.Message), "%", "%25"))
}

func asData(findings []Finding) any {
	items := value.NewList()
	for _, f := range findings {
		var at any
		if f.At.File != "" {
			at = value.NewDict("file", f.At.File, "line", max(f.At.Line, 1))
		}
		item := value.NewDict("at", at, "severity", string(f.Rule.Severity), "rule", f.Rule.Name, "message", f.Message)
		if f.Hosts != nil {
			item.Set("hosts", value.ListOf(f.Hosts))
		}
		items.Append(item)
	}
	return value.NewDict("errors", Count(findings, Error), "warnings", Count(findings, Warning), "findings", items)
}

func asSARIF(findings []Finding) any {
	rules := value.NewList()
	results := value.NewList()
	for _, rule := range Rules() {
		rules.Append(value.NewDict(
			"id", rule.Name, "shortDescription", value.NewDict("text", rule.Summary),
			"defaultConfiguration", value.NewDict("level", string(rule.Severity)),
		))
	}
	// In a SARIF message, brackets make links and braces make placeholders.
	literal := strings.NewReplacer(`\`, `\\`, "[", `\[`, "]", `\]`, "{", "{{", "}", "}}")
	for _, f := range findings {
		result := value.NewDict("ruleId", f.Rule.Name, "level", string(f.Rule.Severity),
			"message", value.NewDict("text", literal.Replace(f.Message)))
		// GitHub refuses the whole report if a result has no location. The project's root stands for no file.
		file := cmp.Or(f.At.File, ".")
		result.Set("locations", value.NewList(value.NewDict("physicalLocation", value.NewDict(
			"artifactLocation", value.NewDict("uri", fileURI(file)),
			"region", value.NewDict("startLine", max(f.At.Line, 1)),
		))))
		results.Append(result)
	}
	tool := value.NewDict("driver", value.NewDict("name", "formula", "version", release.Version, "rules", rules))
	return value.NewDict(
		"$schema", "https://json.schemastore.org/sarif-2.1.0.json", "version", "2.1.0",
		"runs", value.NewList(value.NewDict("tool", tool, "results", results)),
	)
}

func fileURI(file string) string {
	uri := url.URL{Path: file}
	if filepath.IsAbs(file) {
		uri.Scheme = "file"
	}
	return uri.String()
}
