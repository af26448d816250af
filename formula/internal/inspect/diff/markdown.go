package diff

import (
	"fmt"
	"strings"

	"formula/formula/internal/present/visible"
)

// Markdown is the report for a review comment. Users' text is only ever inside code, where it has no markup.
func (r *Report) Markdown() string {
	blocks := []string{"**" + r.summary() + "**"}
	return strings.Join(r.appendMarkdown(blocks), "\n\n") + "\n"
}

func (r *Report) appendMarkdown(blocks []string) []string {
	if len(r.States)+len(r.Uncompared) > 0 {
		blocks = append(blocks, "### States")
	}
	for _, s := range r.States {
		blocks = appendSection(blocks, s.markdownHeading(titles[s.Change]), strings.Join(s.details(), "\n"))
	}
	for _, s := range r.Uncompared {
		lines := errorLines("fails to render on both sides", s.NewError)
		blocks = appendSection(blocks, s.markdownHeading("Not compared"), strings.Join(lines, "\n"))
	}
	if len(r.Files) > 0 {
		blocks = append(blocks, "### Files")
	}
	for _, f := range r.Files {
		heading := strings.TrimSuffix(titles[f.Change]+" "+code(f.Path)+": "+f.notes(), ": ")
		blocks = appendSection(blocks, heading, strings.TrimSuffix(visible.Block(f.Diff), "\n"))
	}
	return blocks
}

var titles = map[Change]string{Added: "Added", Removed: "Removed", Changed: "Changed"}

func (s State) markdownHeading(title string) string {
	return fmt.Sprintf("%s %s %s at %s", title, code(s.Function), code(s.label()), code(s.At.String()))
}

func code(text string) string {
	text = visible.Line(text)
	ticks := ticksAround(text, 1)
	if text == "" || strings.Trim(text, "` ") != text { // Markdown takes one space off each end
		text = " " + text + " "
	}
	return ticks + text + ticks
}

// appendSection adds a heading, and its text as a fenced diff.
func appendSection(blocks []string, heading, text string) []string {
	blocks = append(blocks, heading)
	if text == "" {
		return blocks
	}
	fence := ticksAround(text, 3)
	return append(blocks, fence+"diff\n"+text+"\n"+fence)
}

// ticksAround is a run of backticks longer than any in text.
func ticksAround(text string, least int) string {
	run := 0
	for _, b := range []byte(text) {
		run++
		if b != '`' {
			run = 0
		}
		least = max(least, run+1)
	}
	return strings.Repeat("`", least)
}
