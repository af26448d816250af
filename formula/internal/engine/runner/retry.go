package runner

import (
	"fmt"
	"math/rand/v2"
	"time"

	"formula/jinja/value"
	"formula/states"
)

// retryPolicy is a state's retry argument. Its times are in seconds.
type retryPolicy struct {
	until                     bool
	attempts, interval, splay int
}

// retryPolicy reads the argument as Salt does: a setting of the wrong type keeps its default.
func (c *call) retryPolicy(given any) retryPolicy {
	policy := retryPolicy{until: true, attempts: 2, interval: 30}
	if given == false {
		policy.attempts = 0
	}
	settings, _ := given.(*value.Dict)
	numbers := map[any]*int{"attempts": &policy.attempts, "interval": &policy.interval, "splay": &policy.splay}
	for key, setting := range settings.All() {
		number, isNumber := value.AsInt(setting)
		if until, isFlag := setting.(bool); isFlag && key == "until" {
			policy.until = until
		} else if field := numbers[value.Str(key)]; isNumber && field != nil {
			*field = max(number, 0)
		} else {
			c.env.Log.Warn("a retry setting is unknown or of the wrong type, and is ignored", "id", c.ID,
				"setting", value.Str(key))
		}
	}
	return policy
}

func (p retryPolicy) isMet(status states.Status) bool { return status.Value() == p.until }

// retry calls the state again until it gives the result that its retry argument asks for.
func (c *call) retry(first *outcome) *outcome {
	given, ok := c.Low.LookupText("retry")
	if !ok || first.invalid {
		return first
	}
	policy := c.retryPolicy(given)
	if c.env.Test {
		first.Comment += fmt.Sprintf("  The state would be retried every %d seconds (with a splay of up to %d seconds) "+
			"a maximum of %d times or until a result of %s is returned",
			policy.interval, policy.splay, policy.attempts, value.Str(policy.until))
		return first
	}
	var history []byte
	o, attempt := first, 1
	for ; attempt < policy.attempts && !policy.isMet(o.Status) && c.pause(policy); attempt++ {
		history = fmt.Appendf(history, "Attempt %d: Returned a result of \"%s\", with the following comment: \"%s\"\n",
			attempt, value.Str(o.Status.Value()), o.Comment)
		o = c.once()
	}
	o.Comment, o.calls = string(history)+o.Comment, attempt
	o.start, o.duration = first.start, time.Since(first.start)
	return o
}

// pause waits between attempts, and returns false if the run ends first.
func (c *call) pause(policy retryPolicy) bool {
	seconds := policy.interval + int(rand.UintN(uint(policy.splay)+1))
	select {
	case <-time.After(time.Duration(seconds) * time.Second):
	case <-c.env.Context.Done():
	}
	c.env.Run.HostChanged() // what we wait for happens outside this run
	return c.env.Context.Err() == nil
}
