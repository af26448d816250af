package main

import (
	"bytes"
	"cmp"
	"compress/gzip"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"formula/formula/internal/release"
)

// writePages writes the man page of a command, and of each below it.
// cobra's own generator is not used, since it reads help as Markdown, which loses globs and the columns of tables.
func writePages(command *cobra.Command, folder string) error {
	text, err := pageOf(command)
	if err != nil {
		return err
	}
	all := []error{writeCompressed(filepath.Join(folder, pageName(command)+".1.gz"), text)}
	for _, child := range children(command) {
		all = append(all, writePages(child, folder))
	}
	return errors.Join(all...)
}

func writeCompressed(path, text string) error {
	var packed bytes.Buffer
	packer := gzip.NewWriter(&packed)
	_, err := packer.Write([]byte(text))
	return errors.Join(err, packer.Close(), os.MkdirAll(filepath.Dir(path), 0o755),
		os.WriteFile(path, packed.Bytes(), 0o644))
}

func pageName(command *cobra.Command) string {
	return strings.ReplaceAll(command.CommandPath(), " ", "-")
}

func children(command *cobra.Command) []*cobra.Command {
	return slices.DeleteFunc(slices.Clone(command.Commands()), func(c *cobra.Command) bool {
		return !c.IsAvailableCommand()
	})
}

func pageOf(command *cobra.Command) (string, error) {
	var p page
	p.macro(fmt.Sprintf(`TH %s 1 "" "formula %s"`, strings.ToUpper(pageName(command)), release.Version))
	p.macro("nh") // a flag or a path must not be hyphenated
	p.macro("ad l")
	p.macro("SH NAME")
	p.text(pageName(command) + " - " + command.Short)
	p.macro("SH SYNOPSIS")
	if command.HasSubCommands() {
		p.text(command.CommandPath() + " COMMAND [flags]")
	} else {
		p.text(command.UseLine())
	}
	p.macro("SH DESCRIPTION")
	if command.DisableFlagParsing {
		help, err := ownHelp(command)
		if err != nil {
			return "", err
		}
		p.verbatim(help)
	} else {
		p.prose(cmp.Or(command.Long, command.Short))
		p.flags(command)
	}
	p.commands(children(command))
	if command.Example != "" {
		p.macro("SH EXAMPLES")
		p.verbatim(command.Example)
	}
	p.macro("SH SEE ALSO")
	if command.HasParent() {
		p.text(pageName(command.Parent()) + "(1), and")
	}
	p.text("/usr/share/doc/formula/docs")
	return p.String(), nil
}

// ownHelp is what a command that parses its own flags, as Salt's programs do, prints for --help.
func ownHelp(command *cobra.Command) (string, error) {
	capture, err := os.CreateTemp("", "help")
	if err != nil {
		return "", err
	}
	defer os.Remove(capture.Name())
	defer capture.Close()
	stdout := os.Stdout
	defer func() { os.Stdout = stdout }()
	os.Stdout = capture
	command.SetContext(context.Background())
	if err := command.RunE(command, []string{"--help"}); err != nil {
		return "", err
	}
	help, err := os.ReadFile(capture.Name())
	return string(help), err
}

// page is a man page in roff.
type page struct{ strings.Builder }

func (p *page) macro(call string) { p.WriteString("." + call + "\n") }

// text starts each line with a character of no width, so that a dot there is not taken for a macro.
func (p *page) text(text string) {
	for line := range strings.Lines(text) {
		p.WriteString(`\&` + escape(strings.TrimSuffix(line, "\n")) + "\n")
	}
}

// escape keeps roff from making typographic dashes and quotes, which a shell would not take.
func escape(text string) string {
	return strings.NewReplacer(`\`, `\e`, "-", `\-`, "'", `\(aq`, "`", `\(ga`).Replace(text)
}

func (p *page) verbatim(text string) {
	p.macro("nf")
	p.text(text)
	p.macro("fi")
}

// prose fills each paragraph, but for one with indented lines, which is a table or an example.
func (p *page) prose(text string) {
	for i, paragraph := range strings.Split(strings.TrimSpace(text), "\n\n") {
		if i > 0 {
			p.macro("PP")
		}
		if strings.Contains("\n"+paragraph, "\n ") || strings.Contains(paragraph, "\t") {
			p.verbatim(paragraph)
		} else {
			p.text(paragraph)
		}
	}
}

func (p *page) entry(term, argument, meaning string) {
	p.macro("TP")
	fmt.Fprintf(p, `\fB%s\fR \fI%s\fR`+"\n", escape(term), escape(argument))
	p.text(meaning)
}

func (p *page) flags(command *cobra.Command) {
	command.InitDefaultHelpFlag()
	p.macro("SH OPTIONS")
	command.Flags().VisitAll(func(flag *pflag.Flag) {
		if flag.Hidden {
			return
		}
		names := "--" + flag.Name
		if flag.Shorthand != "" {
			names = "-" + flag.Shorthand + ", " + names
		}
		argument, meaning := pflag.UnquoteUsage(flag)
		if !slices.Contains([]string{"", "false", "0", "0s", "[]"}, flag.DefValue) {
			meaning += " (default " + flag.DefValue + ")"
		}
		p.entry(names, argument, meaning)
	})
}

func (p *page) commands(commands []*cobra.Command) {
	if len(commands) > 0 {
		p.macro("SH COMMANDS")
	}
	for _, command := range commands {
		p.entry(command.Name(), "", command.Short+". See "+pageName(command)+"(1).")
	}
}
