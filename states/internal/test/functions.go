package test

import (
	"errors"
	"fmt"
	"math/big"
	"math/rand/v2"
	"strings"
	"time"

	"formula/jinja/value"
	"formula/states"
)

type echoArgs struct {
	Text any `arg:",required"`
}

type outputterArgs struct {
	Data any `arg:",required"`
}

type retcodeArgs struct {
	Code int `default:"42"`
}

type sleepArgs struct {
	Length float64 `arg:",required"`
}

type randSleepArgs struct {
	Max int `default:"60"`
}

type fibArgs struct {
	Num int `arg:",required"`
}

type exceptionArgs struct {
	Message string `default:"Test Exception"`
}

type raiseArgs struct {
	Name  string      `arg:",required"`
	Rest  []any       `arg:",rest"`
	Extra *value.Dict `arg:",extra"`
}

type assertionArgs struct {
	Assertion bool `arg:",required"`
}

func init() {
	constant := func(name, doc string, result any) {
		states.RegisterFunction(name, doc, func(*states.Env, *states.NoArgs) (any, error) { return result, nil })
	}
	constant("test.ping", "Returns True, to show that the host answers.", true)
	constant("test.true", "Returns True.", true)
	constant("test.false", "Returns False.", false)
	states.RegisterFunction("test.version", "Returns the version of Salt that formula stands in for.",
		func(env *states.Env, _ *states.NoArgs) (any, error) { return env.Grains.Get("saltversion"), nil })
	states.RegisterFunction("test.get_opts", "Returns the configuration.",
		func(env *states.Env, _ *states.NoArgs) (any, error) { return env.Opts.DeepCopy(), nil })
	states.RegisterFunction("test.conf_test", "Returns the option test.foo.",
		func(env *states.Env, _ *states.NoArgs) (any, error) {
			return env.Call("config.option", value.Positional("test.foo"))
		})
	states.RegisterFunction("test.echo", "Returns its argument.",
		func(_ *states.Env, args *echoArgs) (any, error) { return args.Text, nil })
	states.RegisterFunction("test.outputter", "Returns its argument, to try an outputter on.",
		func(_ *states.Env, args *outputterArgs) (any, error) { return args.Data, nil })
	states.RegisterFunction("test.retcode", "Sets the exit status.", retcode)
	states.RegisterFunction("test.sleep", "Waits for that many whole seconds.",
		func(env *states.Env, args *sleepArgs) (any, error) { return sleep(env, int(args.Length)) })
	states.RegisterFunction("test.rand_sleep", "Waits for a random number of seconds, up to max.",
		func(env *states.Env, args *randSleepArgs) (any, error) { return sleep(env, rand.N(max(args.Max, 0)+1)) })
	states.RegisterFunction("test.fib", "Returns that Fibonacci number, and the seconds it took to work out.", fib)
	states.RegisterFunction("test.exception", "Fails with that message.",
		func(_ *states.Env, args *exceptionArgs) (any, error) { return nil, errors.New(args.Message) })
	states.RegisterFunction("test.raise_exception", "Fails with the name of a Python exception and its arguments.",
		raise)
	states.RegisterFunction("test.assertion", "Fails unless its argument is true.", assertion)
}

func retcode(env *states.Env, args *retcodeArgs) (any, error) {
	env.Run.SetRetcode(args.Code)
	return true, nil
}

func sleep(env *states.Env, seconds int) (any, error) {
	if seconds < 0 {
		return nil, errors.New("the time to sleep must not be negative")
	}
	select {
	case <-time.After(time.Duration(seconds) * time.Second):
		return true, nil
	case <-env.Context.Done():
		return nil, env.Context.Err()
	}
}

func fib(env *states.Env, args *fibArgs) (any, error) {
	if args.Num < 0 {
		return nil, errors.New("the number must not be negative")
	}
	start := time.Now()
	current, next := big.NewInt(0), big.NewInt(1)
	for range args.Num {
		if err := env.Context.Err(); err != nil {
			return nil, err
		}
		current, next = next, current.Add(current, next)
	}
	return value.Tuple{value.Integer(current), time.Since(start).Seconds()}, nil
}

func raise(_ *states.Env, args *raiseArgs) (any, error) {
	for _, ending := range []string{"Error", "Exception", "Warning", "Exit", "Interrupt", "Iteration"} {
		if strings.HasSuffix(args.Name, ending) {
			return nil, fmt.Errorf("%s: %s", args.Name, strings.Join(value.Strs(args.Rest), ", "))
		}
	}
	return false, nil
}

func assertion(_ *states.Env, args *assertionArgs) (any, error) {
	if !args.Assertion {
		return nil, errors.New("the assertion is false")
	}
	return nil, nil
}
