// Package twister draws the numbers that Python's random module draws from the same seed.
package twister

import (
	"crypto/sha512"
	"fmt"
	"math/big"
	"math/bits"

	"formula/jinja/value"
)

const words = 624

// Source is an MT19937 generator.
type Source struct {
	state [words]uint32
	at    int
}

// New starts from a whole number or from text.
func New(seed any) (*Source, error) {
	number, ok := value.AsBig(seed)
	if text, isText := value.AsText(seed); isText {
		digest := sha512.Sum512([]byte(text))
		number = new(big.Int).SetBytes(append([]byte(text), digest[:]...))
	} else if !ok {
		return nil, fmt.Errorf("a seed must be text or a whole number, not %s", value.TypeName(seed))
	}
	digits := number.Bytes()
	key := make([]uint32, max(1, (len(digits)+3)/4))
	for i := range digits {
		key[i/4] |= uint32(digits[len(digits)-1-i]) << (i % 4 * 8)
	}
	return fromKey(key), nil
}

// fromKey seeds the state as MT19937's init_by_array does.
func fromKey(key []uint32) *Source {
	t := &Source{}
	s := &t.state
	spread := func(i int) uint32 { return s[i-1] ^ s[i-1]>>30 }
	s[0] = 19650218
	for i := 1; i < words; i++ {
		s[i] = 1812433253*spread(i) + uint32(i)
	}
	keySteps := max(words, len(key))
	for step := range keySteps + words - 1 {
		i := step%(words-1) + 1
		if j := step % len(key); step < keySteps {
			s[i] = (s[i] ^ spread(i)*1664525) + key[j] + uint32(j)
		} else {
			s[i] = (s[i] ^ spread(i)*1566083941) - uint32(i)
		}
		if i == words-1 {
			s[0] = s[i]
		}
	}
	s[0] = 1 << 31
	return t
}

func (t *Source) next() uint32 {
	s := &t.state
	i := t.at
	t.at = (i + 1) % words
	y := s[i]&(1<<31) | s[t.at]&(1<<31-1)
	y = s[(i+397)%words] ^ y>>1 ^ (y&1)*0x9908b0df
	s[i] = y
	y ^= y >> 11
	y ^= y << 7 & 0x9d2c5680
	y ^= y << 15 & 0xefc60000
	return y ^ y>>18
}

// Below draws a number from 0 up to, but not including, n, which must be above 0.
func (t *Source) Below(n int) int {
	size := bits.Len(uint(n))
	for {
		drawn := uint64(t.next() >> max(0, 32-size))
		if size > 32 {
			drawn |= uint64(t.next()>>(64-size)) << 32
		}
		if drawn < uint64(n) {
			return int(drawn)
		}
	}
}
