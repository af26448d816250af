package pkg

import (
	"cmp"
	"strings"
)

// splitVersion takes EPOCH:UPSTREAM-RELEASE apart.
func splitVersion(version string) (epoch, upstream, release string) {
	epoch, upstream, hasEpoch := strings.Cut(strings.TrimSpace(version), ":")
	if !hasEpoch {
		epoch, upstream = "", epoch
	}
	if i := strings.LastIndexByte(upstream, '-'); i >= 0 {
		return epoch, upstream[:i], upstream[i+1:]
	}
	return epoch, upstream, ""
}

func withoutEpoch(version string) string { return version[strings.IndexByte(version, ':')+1:] }

func isDigit(c byte) bool  { return '0' <= c && c <= '9' }
func isLetter(c byte) bool { return 'a' <= c|0x20 && c|0x20 <= 'z' }

// cutRun splits text after the leading bytes that belong.
func cutRun(text string, belongs func(byte) bool) (run, rest string) {
	end := 0
	for end < len(text) && belongs(text[end]) {
		end++
	}
	return text[:end], text[end:]
}

// compareNumbers orders runs of digits of any length.
func compareNumbers(a, b string) int {
	a, b = strings.TrimLeft(a, "0"), strings.TrimLeft(b, "0")
	return cmp.Or(cmp.Compare(len(a), len(b)), strings.Compare(a, b))
}

// compareDebian orders versions as deb-version(7) says.
func compareDebian(a, b string) int {
	if a == "" || b == "" {
		return strings.Compare(a, b) // no version is earlier than any
	}
	epochA, upstreamA, releaseA := splitVersion(a)
	epochB, upstreamB, releaseB := splitVersion(b)
	return cmp.Or(compareNumbers(epochA, epochB), compareDebianPart(upstreamA, upstreamB), compareDebianPart(releaseA, releaseB))
}

func compareDebianPart(a, b string) int {
	for a != "" || b != "" {
		for debianWeight(a) != 0 || debianWeight(b) != 0 {
			if order := cmp.Compare(debianWeight(a), debianWeight(b)); order != 0 {
				return order
			}
			a, b = a[1:], b[1:]
		}
		var numberA, numberB string
		numberA, a = cutRun(a, isDigit)
		numberB, b = cutRun(b, isDigit)
		if order := compareNumbers(numberA, numberB); order != 0 {
			return order
		}
	}
	return 0
}

// debianWeight ranks the first byte: a tilde, then a digit or the end, then letters, then the rest.
func debianWeight(text string) int {
	switch {
	case text == "" || isDigit(text[0]):
		return 0
	case text[0] == '~':
		return -1
	case isLetter(text[0]):
		return int(text[0])
	}
	return int(text[0]) + 256
}

// compareRPM orders versions as rpm does. A release counts only if both have one, so 1.0 matches 1.0-3.
func compareRPM(a, b string) int {
	epochA, upstreamA, releaseA := splitVersion(a)
	epochB, upstreamB, releaseB := splitVersion(b)
	if releaseA == "" || releaseB == "" {
		releaseA, releaseB = "", ""
	}
	return cmp.Or(compareNumbers(epochA, epochB), compareRPMPart(upstreamA, upstreamB), compareRPMPart(releaseA, releaseB))
}

// The kinds of segment in an rpm version, from the earliest.
const (
	rpmTilde = iota
	rpmEnd
	rpmCaret
	rpmLetters
	rpmNumber
)

func compareRPMPart(a, b string) int {
	for {
		kindA, segmentA, restA := nextRPMSegment(a)
		kindB, segmentB, restB := nextRPMSegment(b)
		order := strings.Compare(segmentA, segmentB)
		if kindA == rpmNumber {
			order = compareNumbers(segmentA, segmentB)
		}
		order = cmp.Or(cmp.Compare(kindA, kindB), order)
		if order != 0 || kindA == rpmEnd {
			return order
		}
		a, b = restA, restB
	}
}

func nextRPMSegment(text string) (kind int, segment, rest string) {
	for ; text != ""; text = text[1:] {
		switch c := text[0]; {
		case c == '~':
			return rpmTilde, "", text[1:]
		case c == '^':
			return rpmCaret, "", text[1:]
		case isDigit(c):
			segment, rest = cutRun(text, isDigit)
			return rpmNumber, segment, rest
		case isLetter(c):
			segment, rest = cutRun(text, isLetter)
			return rpmLetters, segment, rest
		}
	}
	return rpmEnd, "", ""
}
