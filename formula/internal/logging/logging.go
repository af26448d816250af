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
)

// Critical is the level above slog.LevelError.
const Critical = slog.LevelError + 4

var levels = map[string]slog.Level{
	"all": slog.LevelDebug - 8, "garbage": slog.LevelDebug - 8, "trace": slog.LevelDebug - 4, "debug": slog.LevelDebug,
	"profile": slog.LevelInfo - 2, "info": slog.LevelInfo, "warning": slog.LevelWarn, "warn": slog.LevelWarn,
	"error": slog.LevelError, "critical": Critical, "quiet": Critical + 4,
}

// Handler writes each record as one write to out.
type Handler struct {
	out     io.Writer
	least   slog.Level
	stamped bool
	attrs   []slog.Attr
}

// NewHandler passes records at the named level and above. A file's records are stamped with the time.
func NewHandler(out io.Writer, level string, stamped bool) (*Handler, error) {
	least, ok := levels[strings.ToLower(level)]
	if !ok {
		return nil, fmt.Errorf("unknown log level '%s'; choose from %s", level, strings.Join(slices.Sorted(maps.Keys(levels)), ", "))
	}
	return &Handler{out: out, least: least, stamped: stamped}, nil
}

// Enabled implements slog.Handler.
func (h *Handler) Enabled(_ context.Context, level slog.Level) bool { return level >= h.least }

// Handle implements slog.Handler.
func (h *Handler) Handle(_ context.Context, record slog.Record) error {
	var line []byte
	if h.stamped {
		line = record.Time.AppendFormat(line, "2006-01-02 15:04:05,000 ")
	}
	line = fmt.Appendf(line, "[%-8s] %s", levelName(record.Level), record.Message)
	record.AddAttrs(h.attrs...)
	for attr := range record.Attrs {
		line = fmt.Appendf(line, " %s", attr)
	}
	_, err := h.out.Write(append(line, '\n'))
	return err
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
	switch {
	case level >= Critical:
		return "CRITICAL"
	case level == slog.LevelWarn:
		return "WARNING"
	case level < slog.LevelDebug:
		return "TRACE"
	}
	return level.String()
}
