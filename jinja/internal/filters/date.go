package filters

import (
	"errors"
	"fmt"
	"math"
	"strings"
	"time"

	"formula/jinja/internal/library"
)

func init() {
	add("strftime", "Formats a Unix time, or for None the present, in the local zone.", dateFilter)
	library.Filters.Alias("date_format", "strftime")
}

func dateFilter(rt runtime, subject any, a *struct {
	Format string `default:"%Y-%m-%d"`
}) (any, error) {
	now := rt.Now()
	if subject == nil {
		return strftime(now, a.Format), nil
	}
	seconds, ok := toFloat(subject)
	if !ok || !(seconds > -62135596800 && seconds < 253402300800) { // the years 1 to 9999
		return nil, errors.New("the date must be None or a number of seconds since 1970")
	}
	full, fraction := math.Modf(seconds)
	microseconds := int64(math.RoundToEven(fraction * 1e6))
	moment := time.Unix(int64(full), microseconds*1000).In(now.Location())
	return strftime(moment, a.Format), nil
}

// strftime formats t as the GNU C library does, with its flags for padding and upper case.
func strftime(t time.Time, format string) string {
	var out strings.Builder
	for {
		before, directive, found := strings.Cut(format, "%")
		out.WriteString(before)
		if !found {
			return out.String()
		}
		rest := strings.TrimLeft(directive, "-_0^")
		if rest == "" {
			return out.String() + "%" + directive
		}
		flags := directive[:len(directive)-len(rest)]
		text, known := dateText(t, rest[0])
		if n, width, pad := dateNumber(t, rest[0]); width > 0 {
			text = padNumber(n, width, pad+flags)
		} else if !known {
			text = "%" + flags + rest[:1]
		} else if strings.Contains(flags, "^") {
			text = strings.ToUpper(text)
		}
		out.WriteString(text)
		format = rest[1:]
	}
}

// padNumber pads n as the last flag says: - for no padding, _ for spaces and 0 for zeros.
func padNumber(n, width int, flags string) string {
	flags = strings.TrimRight(flags, "^")
	switch flags[len(flags)-1] {
	case '-':
		return fmt.Sprint(n)
	case '_':
		return fmt.Sprintf("%*d", width, n)
	}
	return fmt.Sprintf("%0*d", width, n)
}

func dateText(t time.Time, letter byte) (string, bool) {
	layout, ok := map[byte]string{
		'a': "Mon", 'A': "Monday", 'b': "Jan", 'h': "Jan", 'B': "January", 'p': "PM", 'P': "pm",
		'c': time.ANSIC, 'D': "01/02/06", 'x': "01/02/06", 'F': time.DateOnly, 'T': time.TimeOnly, 'X': time.TimeOnly,
		'R': "15:04", 'r': "03:04:05 PM", 'n': "\n", 't': "\t", '%': "%",
		'z': "", 'Z': "", // Salt's times carry no zone
	}[letter]
	return t.Format(layout), ok
}

// dateNumber gives a width of 0 for a directive that is not a number.
func dateNumber(t time.Time, letter byte) (n, width int, pad string) {
	isoYear, isoWeek := t.ISOWeek()
	fromSunday := int(t.Weekday())
	fromMonday := (int(t.Weekday()) + 6) % 7
	hour12 := (t.Hour()+11)%12 + 1
	field := map[byte][2]int{
		'Y': {t.Year(), 1}, 'y': {t.Year() % 100, 2}, 'C': {t.Year() / 100, 2}, 'm': {int(t.Month()), 2},
		'd': {t.Day(), 2}, 'e': {t.Day(), 2}, 'j': {t.YearDay(), 3}, 'w': {fromSunday, 1}, 'u': {fromMonday + 1, 1},
		'H': {t.Hour(), 2}, 'k': {t.Hour(), 2}, 'I': {hour12, 2}, 'l': {hour12, 2},
		'M': {t.Minute(), 2}, 'S': {t.Second(), 2}, 'f': {t.Nanosecond() / 1000, 6}, 's': {int(t.Unix()), 1},
		'G': {isoYear, 1}, 'g': {isoYear % 100, 2}, 'V': {isoWeek, 2},
		'U': {(t.YearDay() + 6 - fromSunday) / 7, 2}, 'W': {(t.YearDay() + 6 - fromMonday) / 7, 2},
	}[letter]
	if letter == 'e' || letter == 'k' || letter == 'l' {
		return field[0], field[1], "_"
	}
	return field[0], field[1], "0"
}
