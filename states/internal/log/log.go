// Package log lets templates write to the run's log.
package log

import (
	"log/slog"

	"formula/jinja/value"
	"formula/states"
)

type args struct {
	Message any `arg:",required"`
}

func init() {
	register("log.debug", "Logs a message at the debug level.", slog.LevelDebug)
	register("log.info", "Logs a message at the info level.", slog.LevelInfo)
	register("log.warning", "Logs a message at the warning level.", slog.LevelWarn)
	register("log.error", "Logs a message at the error level.", slog.LevelError)
	register("log.exception", "Is another name for log.error.", slog.LevelError)
	register("log.critical", "Logs a message at the critical level.", slog.LevelError+4)
}

func register(name, doc string, level slog.Level) {
	states.RegisterFunction(name, doc, func(env *states.Env, args *args) (any, error) {
		if env.Log.Enabled(env.Context, level) {
			env.Log.Log(env.Context, level, value.Str(args.Message))
		}
		return true, nil
	})
}
