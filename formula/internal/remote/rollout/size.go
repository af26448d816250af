package rollout

import (
	"fmt"
	"strconv"
	"strings"
)

// Size is a number of hosts, or a percentage of them.
type Size struct {
	number    float64
	isPercent bool
}

// ParseSize reads a whole number such as 3, or a percentage such as 25%.
func ParseSize(text string) (Size, error) {
	digits, isPercent := strings.CutSuffix(strings.TrimSpace(text), "%")
	number, err := strconv.ParseFloat(digits, 64)
	isWhole := number == float64(int32(number))
	if err == nil && number >= 0 && (isPercent && number <= 100 || !isPercent && isWhole) {
		return Size{number, isPercent}, nil
	}
	return Size{}, fmt.Errorf("'%s' is neither a number of hosts nor a percentage, such as 25%%", text)
}

// ParseBatch reads sizes with commas between them. None may be 0.
func ParseBatch(text string) ([]Size, error) {
	var sizes []Size
	for part := range strings.SplitSeq(text, ",") {
		size, err := ParseSize(part)
		if err != nil {
			return nil, err
		}
		if size.number == 0 {
			return nil, fmt.Errorf("a batch of '%s' holds no host", part)
		}
		sizes = append(sizes, size)
	}
	return sizes, nil
}

// Of gives the size among so many hosts. As in Salt, a percentage is rounded down.
func (s Size) Of(hosts int) int {
	if s.isPercent {
		return int(s.number * float64(hosts) / 100)
	}
	return int(s.number)
}

// waves cuts the hosts into the sizes, of which the last repeats. With no sizes, all are one wave.
func waves[T any](hosts []T, sizes []Size) [][]T {
	if len(sizes) == 0 {
		return [][]T{hosts}
	}
	var all [][]T
	for rest := hosts; len(rest) > 0; {
		size := sizes[min(len(all), len(sizes)-1)]
		count := min(max(size.Of(len(hosts)), 1), len(rest))
		all = append(all, rest[:count])
		rest = rest[count:]
	}
	return all
}
