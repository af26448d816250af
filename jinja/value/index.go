package value

import (
	"hash/maphash"
	"iter"
	"math/bits"
)

// index finds the entries of a large Dict by their keys' hashes. Formulas copy and merge dicts all the time,
// and unlike a Go map this table is copied as plain memory, and is not scanned by the collector.
// Its length is a power of two. A deleted entry keeps its slot, which then matches no key.
type index []slot

type slot struct {
	hash  uint32
	place uint32 // in the entries, from 1; 0 in an empty slot
}

var seed = maphash.MakeSeed()

func hashText(text string) uint32 { return uint32(maphash.String(seed, text)) }

func hashOf(key any) uint32 {
	if text, ok := key.(string); ok {
		return hashText(text)
	}
	return uint32(maphash.Comparable(seed, hashKey(key)))
}

func newIndex(keys int) index { return make(index, 1<<bits.Len(uint(keys+keys/3))) }

func (x index) hasRoomFor(keys int) bool { return keys+keys/3 < len(x) }

// candidates yields the places of the entries that have this hash.
func (x index) candidates(hash uint32) iter.Seq[int] {
	return func(yield func(int) bool) {
		mask := uint32(len(x) - 1)
		for i := hash & mask; x[i].place != 0; i = (i + 1) & mask {
			if x[i].hash == hash && !yield(int(x[i].place)-1) {
				return
			}
		}
	}
}

func (x index) put(s slot) {
	mask := uint32(len(x) - 1)
	i := s.hash & mask
	for x[i].place != 0 {
		i = (i + 1) & mask
	}
	x[i] = s
}

// with returns the index with the dict's newest entry in it.
func (x index) with(key any, entries int) index {
	if !x.hasRoomFor(entries) {
		smaller := x
		x = newIndex(entries)
		for _, s := range smaller {
			if s.place != 0 {
				x.put(s)
			}
		}
	}
	x.put(slot{hashOf(key), uint32(entries)})
	return x
}
