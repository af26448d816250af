package docker

import (
	"fmt"
	"testing"

	"pgregory.net/rapid"

	"formula/jinja/value"
)

func TestPortBindingsPairTheirRanges(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		inside, outside := rapid.IntRange(1, 65000).Draw(t, "inside"), rapid.IntRange(1, 65000).Draw(t, "outside")
		more := rapid.IntRange(0, 5).Draw(t, "more")
		address := rapid.SampledFrom([]string{"", "127.0.0.1", "::1"}).Draw(t, "address")
		text := fmt.Sprintf("[%s]:%d-%d:%d-%d/udp", address, outside, outside+more, inside, inside+more)
		converted, err := asPortBindings(text)
		if err != nil {
			t.Fatal(err)
		}
		bindings := converted.(*value.Dict)
		last := value.NewList(value.NewDict("HostIp", address, "HostPort", fmt.Sprint(outside+more)))
		if bindings.Len() != more+1 || !value.Equal(bindings.Get(fmt.Sprintf("%d/udp", inside+more)), last) {
			t.Fatalf("%s gave %s", text, value.Repr(bindings))
		}
	})
}

// Whatever an argument holds, it is refused, or gives settings that do not differ from themselves.
func TestAnyArgumentIsRefusedOrSettles(t *testing.T) {
	scalar := rapid.SampledFrom([]any{nil, true, false, 0, -1, 80, "", "a", "/a:/b", "a=1:2", "1g", "80-", "'", "a,:"})
	rapid.Check(t, func(t *rapid.T) {
		a, b := scalar.Draw(t, "a"), scalar.Draw(t, "b")
		given := rapid.SampledFrom([]any{a, value.NewList(a, b), value.NewDict(a, b)}).Draw(t, "given")
		var name string
		_, _ = fmt.Sscan(rapid.SampledFrom(settings).Draw(t, "setting").arguments, &name)
		asked, err := translate(value.NewDict(name, given), false)
		if err != nil {
			return
		}
		made := predict(asked, nil, daemon{})
		predicted := predict(made, nil, daemon{})
		if different := differences(made, predicted, asked); different.Len() > 0 {
			t.Fatalf("%s: %s gives %s", name, value.Repr(given), value.Repr(different))
		}
	})
}
