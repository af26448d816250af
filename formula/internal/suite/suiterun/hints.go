package suiterun

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"formula/formula/internal/result"
	"formula/formula/internal/suite/sandbox"
	"formula/states"
	"formula/states/host"
)

// journalLines is how much of a failed service's log is shown.
const journalLines = 10

// withHint adds to a failed state's fault what only the sandbox knows, which is gone when the report is read.
func (t *trial) withHint(ctx context.Context, fault error, state *result.State) error {
	module, _, _ := strings.Cut(state.Function, ".")
	hint := ""
	switch {
	case state.Status != states.Failed:
	case !t.Network && slices.Contains([]string{"pkg", "pkgrepo", "pip", "git"}, module):
		hint = "The sandbox has only loopback; --network shares this machine's network."
	case module == "service" && sandbox.Booted():
		hint = t.journalOf(ctx, state.Name)
	}
	if hint == "" {
		return fault
	}
	return fmt.Errorf("%w\n%s", fault, hint)
}

// journalOf is the end of what a service printed, or "". A line that restarts have repeated is shown once.
func (t *trial) journalOf(ctx context.Context, service string) string {
	unit := strings.TrimSuffix(service, ".service") + ".service"
	const script = `journalctl --sync; journalctl --quiet --output=cat --lines=200 _SYSTEMD_UNIT="$0"`
	exit, _ := host.NewWriter(t.host()).Run(ctx, host.Command{Argv: []string{"/bin/sh", "-c", script, unit}})
	var lines []string
	for line := range strings.Lines(exit.Stdout) {
		if !slices.Contains(lines, "  "+line) {
			lines = append(lines, "  "+line)
		}
	}
	if len(lines) == 0 {
		return ""
	}
	return "Its journal ends:\n" + strings.Join(lines[max(0, len(lines)-journalLines):], "")
}
