package filemode

import (
	"io/fs"
	"testing"

	"pgregory.net/rapid"
)

func TestEveryModeIsReadAsItIsWritten(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		mode := Bits(fs.FileMode(rapid.Uint32().Draw(t, "mode")))
		if read, err := Parse(Format(mode)); err != nil || *read != mode {
			t.Fatalf("got %v, %v", read, err)
		}
	})
	for _, bad := range []any{888, "u+x", 17777, -1, true} {
		if _, err := Parse(bad); err == nil {
			t.Errorf("%v was accepted", bad)
		}
	}
}
