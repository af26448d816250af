package merge

import (
	"errors"
	"testing"

	"formula/jinja/diag"
	"formula/jinja/value"
)

var dict, list = value.NewDict, value.NewList

func TestTraverse(t *testing.T) {
	data := dict("a", dict(80, "http", true, "yes", 1.5, "float", "none", nil),
		"l", list("x", dict("k", 1), dict(0, "zero")), "s", "text")
	for path, want := range map[string]string{
		"a:80": "http", "a:true": "yes", "a:1.5": "float", "a:none": "None", "l:k": "1", "l:0": "zero",
		"l:-3": "x", "l:1:k": "1", "l:3": "missing", "s:0": "missing", "a:": "missing", "": "missing",
	} {
		got, found := Traverse(data, path, ":")
		if !found {
			got = "missing"
		}
		if value.Str(got) != want {
			t.Errorf("%q gave %v, want %s", path, got, want)
		}
	}
	if got, _ := TraverseKey(data, list("a", 80), ":"); got != "http" {
		t.Errorf("a list of keys gave %v", got)
	}
}

func TestStrategies(t *testing.T) {
	for strategy, want := range map[string]string{
		"smart":     "{'d': {'x': 1, 'l': [1, 2, 3, 3]}, 'a': 1, 'b': 2}",
		"none":      "{'d': {'x': 1, 'l': [2, 3, 3]}, 'a': 1, 'b': 2}",
		"overwrite": "{'d': {'l': [2, 3, 3]}, 'a': 1, 'b': 2}",
		"aggregate": "{'d': {'l': [2, 3, 3]}, 'a': 1, 'b': 2}",
		"list":      "{'d': [{'x': 1, 'l': [1, 2]}, {'l': [2, 3, 3]}], 'a': 1}",
	} {
		a := dict("d", dict("x", 1, "l", list(1, 2)), "a", 1)
		b := dict("d", dict("l", list(2, 3, 3)), "b", 2)
		if got, err := Merge(a, b, strategy, true); err != nil || value.Repr(got) != want {
			t.Errorf("%s gave %s, %v", strategy, value.Repr(got), err)
		}
	}
	if _, err := Merge(nil, nil, "deep", false); err == nil {
		t.Error("an unknown strategy was taken")
	}
}

func TestMergeCopiesTheFirstAndSharesTheSecond(t *testing.T) {
	a := value.NewOrdered("a", dict())
	b := dict("b", dict())
	at := diag.Position{File: "b.sls", Line: 3}
	b.SetOrigin("b", at)
	got, _ := Merge(a, b, "recurse", false)
	if got.Child("a") == a.Child("a") || got.Child("b") != b.Child("b") || !got.Ordered || got.Origin("b") != at {
		t.Errorf("got %#v", got)
	}
}

func TestDataThatContainsItselfIsRefused(t *testing.T) {
	loop := dict()
	loop.Set("self", loop)
	if _, err := Merge(loop, loop, "recurse", false); !errors.Is(err, value.ErrTooDeep) {
		t.Errorf("got %v", err)
	}
}
