// Package logging writes log records in Salt's format and levels, which people's scripts filter.
package logging

import (
	"context"
	"fmt"
	"io"
	"log/slog"
	"maps"
	"slices"
	"strings"
	"time"

	"formula/formula/internal/present/visible"
)

// Critical is the level above slog.LevelError.
const Critical = slog.LevelError + 4

var levels = map[string]slog.Level{
	"all": slog.LevelDebug - 8, "garbage": slog.LevelDebug - 8, "trace": slog.LevelDebug - 4, "debug": slog.LevelDebug,
	"profile": slog.LevelInfo - 2, "info": slog.LevelInfo, "warning": slog.LevelWarn, "warn": slog.LevelWarn,
	"error": slog.LevelError, "critical": Critical, "quiet": Critical + 4,
}

// Handler passes records at one level and above to a function.
type Handler struct {
	least slog.Level
	emit  func(level, text string)
	attrs []slog.Attr
}

// NewForwarder gives emit each record at the named level and above, with the name of its own level.
func NewForwarder(level string, emit func(level, text string)) (*Handler, error) {
	least, ok := levels[strings.ToLower(level)]
	if !ok {
		return nil, fmt.Errorf("unknown log level '%s'; choose from %s", level, strings.Join(slices.Sorted(maps.Keys(levels)), ", "))
	}
	return &Handler{least: least, emit: emit}, nil
}

// NewHandler writes each record to out. A file's records are stamped with the time.
func NewHandler(out io.Writer, level string, stamped bool) (*Handler, error) {
	return NewForwarder(level, func(level, text string) {
		stamp := ""
		if stamped {
			stamp = time.Now().Format("2006-01-02 15:04:05,000 ")
		}
		fmt.Fprintf(out, "%s[%-8s] %s\n", stamp, strings.ToUpper(level), visible.Output(text))
	})
}

// Level returns the level of that name, or the info level.
func Level(name string) slog.Level { return levels[name] }

// Enabled implements slog.Handler.
func (h *Handler) Enabled(_ context.Context, level slog.Level) bool { return level >= h.least }

// Handle implements slog.Handler.
func (h *Handler) Handle(_ context.Context, record slog.Record) error {
	text := record.Message
	record.AddAttrs(h.attrs...)
	for attr := range record.Attrs {
		text += " " + attr.String()
	}
	h.emit(levelName(record.Level), text)
	return nil
}

// WithAttrs implements slog.Handler.
func (h *Handler) WithAttrs(attrs []slog.Attr) slog.Handler {
	derived := *h
	derived.attrs = slices.Concat(h.attrs, attrs)
	return &derived
}

// WithGroup implements slog.Handler. Salt's format has no groups.
func (h *Handler) WithGroup(string) slog.Handler { return h }

func levelName(level slog.Level) string {
	for _, name := range []string{"critical", "error", "warning", "info", "debug"} {
		if level >= levels[name] {
			return name
		}
	}
	return "trace"
}
