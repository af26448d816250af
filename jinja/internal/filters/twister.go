package filters

import "math/bits"

const twisterWords = 624

// twister is the MT19937 generator, which Python's random module uses.
type twister struct {
	state [twisterWords]uint32
	at    int
}

func newTwister(seed uint64) *twister {
	key := []uint32{uint32(seed), uint32(seed >> 32)}
	if key[1] == 0 {
		key = key[:1]
	}
	t := &twister{}
	s := &t.state
	spread := func(i int) uint32 { return s[i-1] ^ s[i-1]>>30 }
	s[0] = 19650218
	for i := 1; i < twisterWords; i++ {
		s[i] = 1812433253*spread(i) + uint32(i)
	}
	for step := range 2*twisterWords - 1 {
		i := step%(twisterWords-1) + 1
		if j := step % len(key); step < twisterWords {
			s[i] = (s[i] ^ spread(i)*1664525) + key[j] + uint32(j)
		} else {
			s[i] = (s[i] ^ spread(i)*1566083941) - uint32(i)
		}
		if i == twisterWords-1 {
			s[0] = s[i]
		}
	}
	s[0] = 1 << 31
	return t
}

func (t *twister) next() uint32 {
	s, i := &t.state, t.at
	t.at = (i + 1) % twisterWords
	y := s[i]&(1<<31) | s[t.at]&(1<<31-1)
	y = s[(i+397)%twisterWords] ^ y>>1 ^ (y&1)*0x9908b0df
	s[i] = y
	y ^= y >> 11
	y ^= y << 7 & 0x9d2c5680
	y ^= y << 15 & 0xefc60000
	return y ^ y>>18
}

func (t *twister) below(n int) int {
	for {
		if drawn := int(t.next() >> (32 - bits.Len(uint(n)))); drawn < n {
			return drawn
		}
	}
}
