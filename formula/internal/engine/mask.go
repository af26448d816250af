package engine

import (
	"sync"

	"formula/formula/internal/present/secrets"
	"formula/formula/internal/problem"
	"formula/formula/internal/result"
	"formula/jinja/value"
	"formula/states"
)

// MaskSecrets is the setting that hides a run's secrets in its results. Logs and problems always have them hidden.
const MaskSecrets = "mask_secrets"

// MaskOf returns what a report of the runs must pass its texts through.
func MaskOf(opts *value.Dict, runs ...*states.Run) func(string) string {
	if opts.Flag(MaskSecrets) {
		return secrets.Masker(runs...)
	}
	return secrets.Unmasked
}

// maskProblems hides the run's secrets in the error of a stage.
func maskProblems(run *states.Run, err error) error {
	if err == nil || run.SecretCount() == 0 {
		return err
	}
	mask := secrets.Masker(run)
	problems := problem.Split(err)
	for _, p := range problems {
		p.Message = mask(p.Message)
		p.Err = secrets.Error(p.Err, mask)
	}
	return problems
}

// resultMask makes the masked copies of a run's results and events. The runner and the history keep the originals.
type resultMask struct {
	run  *states.Run
	mask func(string) string

	mutex sync.Mutex
	tags  map[string]string // the masked tag of each state that has been reported
	taken map[string]bool
}

func newResultMask(run *states.Run) *resultMask {
	return &resultMask{run: run, mask: secrets.Masker(run), tags: map[string]string{}, taken: map[string]bool{}}
}

// isIdle lets a run that has no secrets pay nothing.
func (m *resultMask) isIdle() bool { return m == nil || m.run.SecretCount() == 0 }

func (m *resultMask) event(event states.Event) states.Event {
	if m.isIdle() {
		return event
	}
	switch event := event.(type) {
	case result.StateStarted:
		event.Tag = m.tag(event.Tag)
		return event
	case result.StateFinished:
		event.State = m.state(event.State)
		return event
	case result.EventFired:
		event.State = m.state(event.State)
		return event
	}
	return event
}

func (m *resultMask) results(results *result.Run) {
	if m.isIdle() || results == nil {
		return
	}
	for i, state := range results.States {
		results.States[i] = m.state(state)
	}
}

func (m *resultMask) state(state *result.State) *result.State {
	masked := *state
	masked.Tag = m.tag(state.Tag)
	masked.ID = m.mask(state.ID)
	masked.Name = m.mask(state.Name)
	masked.Comment = m.mask(state.Comment)
	masked.Return = secrets.Return(state.Return, m.mask)
	masked.Changes = masked.Return.Child("changes")
	return &masked
}

func (m *resultMask) tag(tag string) string {
	m.mutex.Lock()
	defer m.mutex.Unlock()
	if m.tags[tag] == "" {
		m.tags[tag] = secrets.Tag(tag, m.mask, func(masked string) bool { return m.taken[masked] })
		m.taken[m.tags[tag]] = true
	}
	return m.tags[tag]
}
