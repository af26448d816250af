package fleet

import (
	"errors"
	"slices"
	"strings"

	"formula/formula/internal/engine"
	"formula/formula/internal/present/secrets"
	"formula/formula/internal/remote/roster"
	"formula/formula/internal/remote/ssh"
	"formula/formula/internal/result"
	"formula/formula/internal/wire"
	"formula/jinja/value"
	"formula/states"
)

// AddSecretsOf names a run on the controller whose decrypted values may be handed to hosts, as by an orchestration.
// Call it while no session is open.
func (f *Fleet) AddSecretsOf(run *states.Run) { f.own = append(f.own, run) }

// tellSecrets tells the host which values of the data that it is given were decrypted, by the controller or by one
// of those runs. Its engine then masks them in its results and logs, and keeps them out of its history.
func (s *Session) tellSecrets(data *value.Dict, runs ...*states.Run) {
	var held []string
	for _, run := range slices.Concat(s.fleet.own, runs) {
		held = append(held, secrets.Within(data, run)...)
	}
	if held != nil {
		_ = s.link.peer.Notify("secrets", value.NewDict("values", value.ListOf(held))) // else the data is lost too
	}
}

// Mask hides what the host's engine does not. In the results of states that is only the host's passwords, which it
// is never told. In any other answer it is the decrypted values too, under mask_secrets.
func (s *Session) Mask(outcome Outcome) Outcome {
	if returns, ok := outcome.Return.(*value.Dict); ok && areStates(returns) {
		outcome.Return = maskStates(returns, s.Host)
	} else {
		outcome.Return = secrets.Value(outcome.Return, s.masker())
	}
	outcome.Err = maskError(outcome.Err, s.masker())
	return outcome
}

func areStates(returns *value.Dict) bool {
	return !slices.ContainsFunc(returns.Names(), func(key string) bool {
		return !strings.Contains(key, "_|-") || returns.Child(key) == nil
	})
}

func maskStates(returns *value.Dict, host *roster.Host) *value.Dict {
	if passwordsOf(host) == nil {
		return returns
	}
	mask := passwordMasker(host)
	masked := value.WithCapacity(returns.Len())
	masked.Ordered = returns.Ordered
	for _, tag := range returns.Names() {
		masked.Set(secrets.Tag(tag, mask, isIn(masked)), secrets.Return(returns.Child(tag), mask))
	}
	return masked
}

func isIn(returns *value.Dict) func(tag string) bool {
	return func(tag string) bool { return returns.Has(tag) }
}

// maskEvent hides the host's passwords in what it reports while it runs.
func maskEvent(event states.Event, host *roster.Host) states.Event {
	if passwordsOf(host) == nil {
		return event
	}
	mask := passwordMasker(host)
	switch event := event.(type) {
	case result.StateStarted:
		event.Tag = secrets.Tag(event.Tag, mask, isIn(nil))
		return event
	case states.CommandOutput:
		event.Tail = mask(event.Tail)
		return event
	case result.StateFinished:
		event.State = result.FromReturn(secrets.Tag(event.Tag, mask, isIn(nil)), secrets.Return(event.Return, mask))
		return event
	}
	return event
}

// masker hides the host's passwords, and under mask_secrets all that the controller has decrypted for it.
func (s *Session) masker() func(string) string {
	s.pillarRuns.Lock()
	defer s.pillarRuns.Unlock()
	if s.pillarRuns.mask == nil {
		passwords := passwordMasker(s.Host)
		decrypted := engine.MaskOf(s.fleet.Opts, slices.Concat(s.fleet.own, s.pillarRuns.all)...)
		s.pillarRuns.mask = func(text string) string { return passwords(decrypted(text)) }
	}
	return s.pillarRuns.mask
}

// noteSecrets adds those of a run that has rendered for the host.
func (s *Session) noteSecrets(run *states.Run) {
	s.pillarRuns.Lock()
	defer s.pillarRuns.Unlock()
	s.pillarRuns.all = append(s.pillarRuns.all, run)
	s.pillarRuns.mask = nil
}

func passwordsOf(host *roster.Host) (passwords []string) {
	for _, password := range []string{host.Passwd, host.PrivPasswd, host.Found.SudoPassword} {
		if password != "" {
			passwords = append(passwords, password)
		}
	}
	return passwords
}

// passwordMasker hides a host's passwords as salt-ssh does.
func passwordMasker(host *roster.Host) func(string) string {
	passwords := passwordsOf(host)
	return func(text string) string {
		for _, password := range passwords {
			text = strings.ReplaceAll(text, password, "******")
		}
		return text
	}
}

func maskError(err error, mask func(string) string) error {
	if failure, ok := errors.AsType[*ssh.Failure](err); ok {
		masked := *failure
		masked.Reason = mask(failure.Reason)
		masked.Exit.Stdout = mask(failure.Exit.Stdout)
		masked.Exit.Stderr = mask(failure.Exit.Stderr)
		return &masked
	}
	if refusal, ok := errors.AsType[*wire.Error](err); ok {
		return &wire.Error{Code: refusal.Code, Message: mask(refusal.Message)}
	}
	return err
}
