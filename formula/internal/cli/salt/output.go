package salt

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"os"
	"slices"
	"strings"

	"formula/formula/internal/cli/console"
	"formula/formula/internal/present/logging"
	"formula/formula/internal/present/output"
	"formula/jinja/diag"
	"formula/jinja/value"
)

// checkOutput refuses an unknown outputter and empties the output file, before anything runs.
func (*saltFlags) checkOutput(opts *value.Dict) error {
	if name := opts.Text("output"); name != "" && !slices.Contains(output.Names(), name) {
		return fmt.Errorf("the outputter '%s' is not supported%s", name, diag.DidYouMean(name, output.Names()))
	}
	if path := opts.Text("output_file"); path != "" && !opts.Flag("output_file_append") {
		return os.WriteFile(path, nil, 0o666)
	}
	return nil
}

// print shows data, which is {host: return}, where and how opts say. The outputter is the function's own.
func (*saltFlags) print(opts *value.Dict, outputter string, data any, retcode int) error {
	if chosen := opts.Text("output"); chosen != "highstate" { // as in Salt, which keeps highstate for state runs
		outputter = cmp.Or(chosen, outputter)
	}
	path := opts.Text("output_file")
	color := path == "" && console.UseColor(os.Stdout) && !opts.Flag("no_color") && opts.Get("color") != false
	options := output.Options{Opts: opts, Color: color || opts.Flag("force_color"), Retcode: retcode}
	if path == "" {
		return console.PrintWith(os.Stdout, outputter, data, options)
	}
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o666)
	if err != nil {
		return err
	}
	return errors.Join(console.PrintWith(file, outputter, data, options), file.Close())
}

// openLog logs to stderr, and to a file if the user's own settings name one.
func openLog(stderr io.Writer, settings *value.Dict) (log *slog.Logger, closeLog func(), err error) {
	level := cmp.Or(settings.Text("log_level"), "warning")
	console, err := logging.NewHandler(stderr, level, false)
	if err != nil {
		return nil, nil, err
	}
	log, closeLog = slog.New(console), func() {}
	path := settings.Text("log_file")
	if path == "" {
		return log, closeLog, nil
	}
	if strings.Contains(path, "://") {
		log.Warn("Logging to syslog is not supported: " + path)
		return log, closeLog, nil
	}
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o640)
	if err != nil {
		log.Warn("Cannot write the log file: " + err.Error())
		return log, closeLog, nil
	}
	toFile, err := logging.NewHandler(file, cmp.Or(settings.Text("log_level_logfile"), level), true)
	if err != nil {
		return nil, nil, errors.Join(err, file.Close())
	}
	return slog.New(slog.NewMultiHandler(console, toFile)), func() { _ = file.Close() }, nil
}
