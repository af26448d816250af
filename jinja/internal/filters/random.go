package filters

import (
	"cmp"
	"encoding/base64"
	"encoding/binary"
	"errors"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"

	"formula/jinja/internal/library"
	"formula/jinja/twister"
	"formula/jinja/value"
)

func init() {
	addOn(value.Iterate, "random", "Picks one item at random.", randomItem)
	addOn(value.Iterate, "random_sample", "Picks some items at random, the same ones for the same seed.", randomSample)
	addOn(value.Iterate, "random_shuffle", "Shuffles the items, the same way for the same seed.", randomShuffle)
	addOn(asCount, "random_str", "Makes that many random base64 characters.", randomText)
	addOn(asCount, "random_hash", "Gives the digest of a random number up to the one given.", randomHash)
	library.Filters.Alias("rand_str", "random_hash")
	addOn(asPrinted, "gen_mac", "Adds three random bytes to the prefix of a MAC address.", randomMAC)
}

func randomItem(rt runtime, items []any, _ *none) (any, error) {
	if len(items) == 0 {
		return rt.Undefined("there is no random item, because the sequence is empty"), nil
	}
	return items[rt.Random().IntN(len(items))], nil
}

func randomSample(rt runtime, items []any, a *struct {
	Size int `arg:",required"`
	Seed any
}) (any, error) {
	return listOf(sample(rt, items, a.Size, a.Seed))
}

func randomShuffle(rt runtime, items []any, a *struct{ Seed any }) (any, error) {
	return listOf(sample(rt, items, len(items), a.Seed))
}

func randomHash(rt runtime, highest int, a *struct{ HashType string }) (any, error) {
	number := rt.Random().Uint64N(uint64(highest) + 1)
	return hexDigest(cmp.Or(a.HashType, "md5"), strings.NewReader(strconv.FormatUint(number, 10)))
}

func randomMAC(rt runtime, prefix string, _ *none) (any, error) {
	random := rt.Random()
	return fmt.Sprintf("%s:%02X:%02X:%02X", prefix, random.IntN(256), random.IntN(256), random.IntN(256)), nil
}

func asCount(v any) (int, error) {
	if n, ok := value.AsInt(v); ok && n >= 0 {
		return n, nil
	}
	return 0, wrongType("a whole number from 0 up", v)
}

func randomText(rt runtime, length int, _ *none) (any, error) {
	if length > value.MaxBytes {
		return nil, value.ErrTooLong
	}
	var data []byte
	random := rt.Random()
	for len(data) < length {
		data = binary.LittleEndian.AppendUint64(data, random.Uint64())
	}
	return base64.StdEncoding.EncodeToString(data)[:length], nil
}

// sample draws as Python does, so that a seed picks the same items as under Salt.
func sample(rt runtime, items []any, size int, seed any) ([]any, error) {
	if size < 0 || size > len(items) {
		return nil, errors.New("the sample is negative, or larger than the sequence")
	}
	below := rt.Random().IntN
	if seed != nil {
		digest, _ := hexDigest("sha512", strings.NewReader(value.Str(seed)))
		source, err := twister.New(digest)
		if err != nil {
			return nil, err
		}
		below = source.Below
	}
	// From a small pool Python removes each item drawn. With a large one, it draws again after a repeat.
	smallPool := 21.0
	if size > 5 {
		smallPool += math.Pow(4, math.Ceil(math.Log(float64(size*3))/math.Log(4)))
	}
	picked := make([]any, 0, size)
	if float64(len(items)) <= smallPool {
		pool := slices.Clone(items)
		for len(picked) < size {
			i := below(len(pool))
			picked = append(picked, pool[i])
			pool[i] = pool[len(pool)-1]
			pool = pool[:len(pool)-1]
		}
	}
	taken := map[int]bool{}
	for len(picked) < size {
		if i := below(len(items)); !taken[i] {
			picked = append(picked, items[i])
			taken[i] = true
		}
	}
	return picked, nil
}
