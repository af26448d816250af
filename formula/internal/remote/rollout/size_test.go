package rollout

import (
	"fmt"
	"slices"
	"testing"

	"pgregory.net/rapid"
)

func TestWaves(t *testing.T) {
	for batch, want := range map[string]string{
		"1,25%": "[1 2 2 2 1]", "3": "[3 3 2]", "1%": "[1 1 1 1 1 1 1 1]", "1, 100%": "[1 7]", "20": "[8]",
	} {
		sizes, err := ParseBatch(batch)
		var got []int
		for _, wave := range waves(make([]int, 8), sizes) {
			got = append(got, len(wave))
		}
		if err != nil || fmt.Sprint(got) != want {
			t.Errorf("%s: got %v, %v; want %s", batch, got, err, want)
		}
	}
}

func TestBadBatchIsRefused(t *testing.T) {
	for _, batch := range []string{"", "0", "0%", "-1", "1,,2", "1.5", "101%", "NaN%", "1e30", "all"} {
		if sizes, err := ParseBatch(batch); err == nil {
			t.Errorf("%q gave %v", batch, sizes)
		}
	}
}

func TestWavesHoldEachHostOnceAndInOrder(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		hosts := rapid.SliceOf(rapid.Int()).Draw(t, "hosts")
		sizes, err := ParseBatch(rapid.StringMatching(`[1-9][0-9]?%?(,[1-9][0-9]?%?){0,3}`).Draw(t, "batch"))
		if got := slices.Concat(waves(hosts, sizes)...); err != nil || !slices.Equal(got, hosts) {
			t.Fatalf("got %v, %v", got, err)
		}
	})
}
