package firewalld

import (
	"fmt"
	"testing"

	"pgregory.net/rapid"
)

func TestRangesCoverAPortIfEachOfItsNumbersIsInOne(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		draw := func() (first, last int) {
			first = rapid.IntRange(1, 12).Draw(t, "first")
			return first, rapid.IntRange(first, 12).Draw(t, "last")
		}
		open := map[int]bool{}
		items := []string{"1-12/udp"}
		for range rapid.IntRange(0, 4).Draw(t, "ranges") {
			first, last := draw()
			items = append(items, fmt.Sprintf("%d-%d/tcp", first, last))
			for port := first; port <= last; port++ {
				open[port] = true
			}
		}
		first, last := draw()
		want := true
		for port := first; port <= last; port++ {
			want = want && open[port]
		}
		if got := coversPort(items, fmt.Sprintf("%d-%d/tcp", first, last)); got != want {
			t.Fatalf("%q covers %d-%d: got %v", items, first, last, got)
		}
	})
}

func TestRichRulesAreComparedByTheirParts(t *testing.T) {
	listed := []string{
		`rule family="ipv4" source address="10.0.0.1" destination address="10.0.0.2" log limit value="1/m" accept`,
	}
	for rule, same := range map[string]bool{
		`rule destination address='10.0.0.2' source address=10.0.0.1 family=ipv4 log limit value=1/m accept`:   true,
		`rule family=ipv4 source address=10.0.0.2 destination address=10.0.0.1 log limit value=1/m accept`:     false,
		`rule family=ipv4 source not address=10.0.0.1 destination address=10.0.0.2 log limit value=1/m accept`: false,
		`rule family=ipv4 source address=10.0.0.1 destination address=10.0.0.2 log accept limit value=1/m`:     false,
	} {
		if coversRichRule(listed, rule) != same {
			t.Errorf("%s: want %v", rule, same)
		}
	}
}
