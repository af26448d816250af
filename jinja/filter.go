package jinja

import (
	"context"
	"math/rand/v2"
	"time"

	"formula/jinja/ambient"
	"formula/jinja/value"
)

// Filter applies a filter by name, outside any template.
func Filter(name string, subject any, args ...any) (result any, err error) {
	return FilterContext(context.Background(), name, subject, args...)
}

// FilterContext is Filter with the time and the random numbers of ctx.
func FilterContext(ctx context.Context, name string, subject any, args ...any) (result any, err error) {
	defer value.Catch(&err)
	return newRender(Options{Context: ctx}).ApplyFilter(name, subject, value.Positional(args...))
}

func (r *render) Now() time.Time { return ambient.Now(r.Context) }

func (r *render) Random() *rand.Rand { return ambient.Random(r.Context) }

func (r *render) Machine() (ambient.Machine, error) { return ambient.MachineOf(r.Context) }
