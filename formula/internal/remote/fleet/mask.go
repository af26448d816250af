package fleet

import (
	"errors"
	"slices"
	"strings"

	"formula/formula/internal/engine"
	"formula/formula/internal/present/secrets"
	"formula/formula/internal/remote/roster"
	"formula/formula/internal/remote/ssh"
	"formula/formula/internal/wire"
	"formula/jinja/value"
	"formula/states"
)

// Mask hides the host's passwords in an outcome, as salt-ssh does, and under mask_secrets its decrypted pillar too.
func (s *Session) Mask(outcome Outcome) Outcome { return maskOutcome(outcome, s.masker()) }

func (s *Session) masker() func(string) string {
	s.pillarRuns.Lock()
	defer s.pillarRuns.Unlock()
	if s.pillarRuns.mask == nil {
		passwords := passwordMasker(s.Host)
		decrypted := engine.MaskOf(s.fleet.Opts, append([]*states.Run{s.fleet.own}, s.pillarRuns.all...)...)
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

func passwordMasker(host *roster.Host) func(string) string {
	return func(text string) string {
		for _, secret := range []string{host.Passwd, host.PrivPasswd, host.Found.SudoPassword} {
			if secret != "" {
				text = strings.ReplaceAll(text, secret, "******")
			}
		}
		return text
	}
}

func maskOutcome(outcome Outcome, mask func(string) string) Outcome {
	outcome.Return = maskValue(outcome.Return, mask)
	outcome.Err = maskError(outcome.Err, mask)
	return outcome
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

// maskValue masks the texts in v. Of keys it masks only the tags of states, since a tag holds its state's command.
func maskValue(v any, mask func(string) string) any {
	switch v := v.(type) {
	case string:
		return mask(v)
	case *value.Dict:
		masked := value.WithCapacity(v.Len())
		masked.Ordered = v.Ordered
		for key, item := range v.All() {
			if tag, isText := key.(string); isText && strings.Contains(tag, "_|-") {
				key = secrets.Tag(tag, mask, func(tag string) bool { return masked.Has(tag) })
			}
			masked.Set(key, maskValue(item, mask))
		}
		return masked
	case *value.List, value.Tuple:
		items := slices.Clone(value.OneOrMany(v))
		for i, item := range items {
			items[i] = maskValue(item, mask)
		}
		return value.NewList(items...)
	}
	return v
}
