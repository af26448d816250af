package filters

import (
	"cmp"
	"fmt"
	"math"
	"math/big"
	"strings"

	"formula/jinja/internal/ops"
)

func init() {
	add("filesizeformat", "Writes a number of bytes as 1.5 MB, or with binary as 1.4 MiB.", fileSize)
	addOn(asPrinted, "human_to_bytes", "Reads a size such as 2K or 1.5 GiB as bytes, or gives 0.", humanToBytes)
}

func fileSize(_ runtime, subject any, a *struct{ Binary bool }) (any, error) {
	size, ok := toFloat(subject)
	if !ok || math.IsInf(size, -1) {
		return nil, wrongType("a number", subject)
	}
	base := 1000.0
	prefixes := "kMGTPEZY"
	suffix := "B"
	if a.Binary {
		base = 1024
		prefixes = "KMGTPEZY"
		suffix = "iB"
	}
	if size == 1 {
		return "1 Byte", nil
	}
	if size < base {
		n, _ := integerPart(size)
		return fmt.Sprint(n, " Bytes"), nil
	}
	i := 0
	unit := base * base
	for ; size >= unit && i < len(prefixes)-1; i++ {
		unit *= base
	}
	return fmt.Sprintf("%.1f %c%s", base*size/unit, prefixes[i], suffix), nil
}

func humanToBytes(_ runtime, text string, a *struct {
	DefaultUnit  string `default:"B"`
	HandleMetric bool
}) (any, error) {
	text = strings.TrimSpace(text)
	unit := strings.TrimLeft(text, "0123456789.")
	number := textToNumber(text[:len(text)-len(unit)])
	unit = strings.ToLower(cmp.Or(strings.TrimSpace(unit), a.DefaultUnit, "?"))
	power := strings.IndexByte("bkmgtpezy", unit[0])
	suffix := unit[1:]
	_, unreadable := number.(string)
	knownSuffix := suffix == "" || power > 0 && (suffix == "b" || suffix == "ib")
	if unreadable || power < 0 || !knownSuffix {
		return 0, nil
	}
	base := big.NewInt(1024)
	if a.HandleMetric && suffix == "b" {
		base.SetInt64(1000)
	}
	size, err := ops.Mul(number, base.Exp(base, big.NewInt(int64(power)), nil))
	size, _ = integerPart(size)
	return size, err
}
