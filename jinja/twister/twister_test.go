package twister

import "testing"

// The expected numbers are Python's random.Random(seed).randrange(n).
func TestDrawsAsPythonDoes(t *testing.T) {
	for _, c := range []struct {
		seed    any
		n, want int
	}{
		{0, 1000000, 885440},
		{-7, 1000000, 339563},
		{1099511627776, 1000000, 108673},
		{"web1", 60, 52},
		{"", 1000000, 476559},
		{"é", 35184372088832, 6611741807018},
	} {
		source, err := New(c.seed)
		if err != nil {
			t.Fatal(err)
		}
		if got := source.Below(c.n); got != c.want {
			t.Errorf("seed %v gave %d, want %d", c.seed, got, c.want)
		}
	}
}
