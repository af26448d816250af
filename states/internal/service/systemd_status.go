package service

import (
	"slices"
	"strings"
	"sync/atomic"

	"formula/states"
)

// unitStatus is what a running systemd says of a unit.
type unitStatus struct {
	known    bool
	stale    bool // its files have changed since they were read
	activity activity
}

// The keys of what is remembered until the host changes.
type (
	statusKey  string
	enabledKey struct{ root, unit string }
)

// readAhead records that the run has asked about all its services. That is done once: where states keep changing the
// host, answers about later services would be thrown away each time.
type readAhead struct{ statuses, settings atomic.Bool }

// withLaterUnits returns the unit and, the first time, those of the run's later service states.
func (s systemd) withLaterUnits(unit string, done *atomic.Bool) []string {
	units := []string{unit}
	if s.env.Peers == nil || done.Swap(true) {
		return units
	}
	for _, peer := range s.env.Peers() {
		name := peer.Low.Text("name")
		later := unitName(name)
		isPlain := isServiceName(name) && !strings.ContainsAny(name, "*?[")
		if isPlain && s.hasUnitFile(name) && !slices.Contains(units, later) {
			units = append(units, later)
		}
	}
	return units
}

// remember keeps an answer that came with another.
func remember[T any](env *states.Env, key any, answer T) {
	_, _ = states.Fact(env.Run, key, func() (T, error) { return answer, nil })
}

// status may be as old as the last change that the run made.
func (s systemd) status(name string) (unitStatus, error) {
	unit := unitName(name)
	return states.Fact(s.env.Run, statusKey(unit), func() (unitStatus, error) {
		units := s.withLaterUnits(unit, &states.Kept[readAhead](s.env.Run).statuses)
		statuses, err := s.show(units)
		if len(statuses) != len(units) && len(units) > 1 { // systemctl gives up at a name that it refuses
			units = units[:1]
			statuses, err = s.show(units)
		}
		if err != nil || len(statuses) != len(units) {
			return unitStatus{}, err
		}
		for i, later := range units {
			remember(s.env, statusKey(later), statuses[i])
		}
		return statuses[0], nil
	})
}

func (s systemd) show(units []string) ([]unitStatus, error) {
	argv := append(s.systemctl("show", "--property=LoadState,ActiveState,NeedDaemonReload"), units...)
	out, err := s.env.Host.Output(s.env.Context, argv...)
	if err != nil {
		return nil, err
	}
	var statuses []unitStatus
	for block := range strings.SplitSeq(strings.TrimSpace(out), "\n\n") {
		status := unitStatus{known: true}
		for line := range strings.SplitSeq(block, "\n") {
			switch line {
			case "LoadState=not-found":
				status.known = false
			case "NeedDaemonReload=yes":
				status.stale = true
			case "ActiveState=active", "ActiveState=reloading", "ActiveState=refreshing":
				status.activity = running
			case "ActiveState=activating":
				status.activity = starting
			}
		}
		statuses = append(statuses, status)
	}
	return statuses, nil
}

// isEnabled returns the word that systemctl is-enabled has for a unit, or "" if it has none.
// The UnitFileState of systemctl show would not do: it misses links that were changed by hand.
func (s systemd) isEnabled(unit string) (string, error) {
	return states.Fact(s.env.Run, enabledKey{s.root, unit}, func() (string, error) {
		units := s.withLaterUnits(unit, &states.Kept[readAhead](s.env.Run).settings)
		exit, err := ask(s.env, append(s.systemctl("is-enabled"), units...)...)
		words := strings.Fields(exit.Stdout)
		if len(words) != len(units) && len(units) > 1 { // systemctl passes over or gives up at a unit that it lacks
			units = units[:1]
			exit, err = ask(s.env, s.systemctl("is-enabled", unit)...)
			words = strings.Fields(exit.Stdout)
		}
		if err != nil || len(words) != len(units) {
			return "", err
		}
		for i, later := range units {
			remember(s.env, enabledKey{s.root, later}, words[i])
		}
		return words[0], nil
	})
}
