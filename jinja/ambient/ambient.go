// Package ambient gives templates what lies outside them: the time, random numbers and the host.
// A context can fix the first two, so that a render repeats.
package ambient

import (
	"context"
	cryptorand "crypto/rand"
	"crypto/sha256"
	"encoding/binary"
	"math/rand/v2"
	"sync"
	"time"
)

type key struct{}

// fixed is a stopped clock and a seeded source of random numbers.
type fixed struct {
	now    time.Time
	mutex  sync.Mutex
	source *rand.ChaCha8
}

func (f *fixed) Uint64() uint64 {
	f.mutex.Lock()
	defer f.mutex.Unlock()
	return f.source.Uint64()
}

// secureSource draws from the operating system's generator.
type secureSource struct{}

func (secureSource) Uint64() uint64 {
	var drawn [8]byte
	_, _ = cryptorand.Read(drawn[:]) // it does not fail
	return binary.LittleEndian.Uint64(drawn[:])
}

// Fix stops the clock at now, in now's zone, and makes every draw predictable.
func Fix(ctx context.Context, now time.Time) context.Context { return fix(ctx, now, "") }

func fix(ctx context.Context, now time.Time, seed string) context.Context {
	source := rand.NewChaCha8(sha256.Sum256([]byte(seed)))
	return context.WithValue(ctx, key{}, &fixed{now: now, source: source})
}

// Reseed gives one part of a fixed run its own random numbers, whatever the other parts draw.
// It leaves a context that is not fixed as it is.
func Reseed(ctx context.Context, seed string) context.Context {
	if f, ok := ctx.Value(key{}).(*fixed); ok {
		return fix(ctx, f.now, seed)
	}
	return ctx
}

// Now is the present, in the local zone.
func Now(ctx context.Context) time.Time {
	if f, ok := ctx.Value(key{}).(*fixed); ok {
		return f.now
	}
	return time.Now()
}

// Random draws numbers that are fit for passwords, unless ctx is fixed.
func Random(ctx context.Context) *rand.Rand {
	if f, ok := ctx.Value(key{}).(*fixed); ok {
		return rand.New(f)
	}
	return rand.New(secureSource{})
}
