package main

import (
	"fmt"
	"path/filepath"
)

// sizes are the steps of the scaling series.
var sizes = []int{1000, 10_000, 100_000}

// shape is a way for a tree to grow. Its states change nothing on the machine.
type shape struct {
	name, about string
	files       func(size int) tree
}

var shapes = []shape{
	{"states", "States", chain("s{i}: test.nop")},
	{"names", "`names` of one state", besideLibrary("many:\n test.nop:\n - names:\n", "   - n{i}")},
	{"includes", "Included files, each including the next", includeChain("f{next}x")},
	{"include-globs", "The same, by glob", includeChain("f{next}x*")},
	{"require", "A chain of `require`", chain("s{i}: {test.nop: [require: [test: s{next}]]}")},
	{"prereq", "A chain of `prereq`", chain("s{i}: {test.succeed_with_changes: [prereq: [test: s{next}]]}")},
	{"require-in", "A chain of `require_in`, by name",
		chain("s{i}: {test.nop: [name: /srv/{i}/x, require_in: [test: /srv/{next}/x]]}")},
	{"distinct-globs", "Requisites, each a different glob",
		chain("s{i}: {test.nop: [name: /srv/{i}/x, require: [test: '*/{next}/*']]}")},
	{"shared-glob", "Half the states name the other half by one glob",
		besideLibrary("", "s{i}: {test.nop: [onchanges: [test: 'l*']]}")},
	{"shared-sls", "Half the states name the other half by `sls`",
		besideLibrary("", "s{i}: {test.nop: [require: [sls: lib]]}")},
	{"watch-sls", "Half the states watch the other half by `sls`, and react",
		besideLibrary("", "s{i}: {module.wait: [name: test.ping, watch: [sls: lib]]}")},
	{"watch-in", "`watch_in` of one state",
		besideLibrary("", "s{i}: {test.succeed_with_changes: [watch_in: [test: l0]]}")},
	{"listen", "`listen`", besideLibrary("", "s{i}: {test.nop: [listen: [test: l{i}]]}")},
	{"extend", "`extend`", besideLibrary("extend:\n", "  l{i}: {test: [comment: x]}")},
	{"exclude", "`exclude`", besideLibrary("kept: test.nop\nexclude:\n", "  - id: l{i}")},
	{"pillar", "Pillar keys, merged from two files and each read", pillarKeys},
	{"loop", "Loop passes, each adding to a dict and a list", loopPasses},
}

// chain is a state for each number, and one more at the end for the last to name.
func chain(state string) func(int) tree {
	return func(n int) tree {
		last := numbered(n, "s{i}: {test.succeed_with_changes: [name: /srv/{i}/x]}\n")
		return tree{"salt/s.sls": repeat(n, state+"\n") + last}
	}
}

// besideLibrary is n/2 states of an included SLS, and text for each of them.
func besideLibrary(head, text string) func(int) tree {
	return func(n int) tree {
		return tree{
			"salt/lib.sls": repeat(n/2, "l{i}: test.succeed_with_changes\n"),
			"salt/s.sls":   "include: [lib]\n" + head + repeat(n/2, text+"\n"),
		}
	}
}

func includeChain(include string) func(int) tree {
	return func(n int) tree {
		return tree{"salt/s.sls": "include: [f0x]", numbered(n, "salt/f{i}x.sls"): "end: test.nop"}.
			with(n, "salt/f{i}x.sls", "include: ["+include+"]\ns{i}: {test.nop: [require: [sls: "+include+"]]}")
	}
}

func pillarKeys(n int) tree {
	return tree{
		"pillar/top.sls": "base: {'*': [p, q]}\n",
		"pillar/p.sls":   "users:\n" + repeat(n, "  u{i}: {uid: {i}}\n"),
		"pillar/q.sls":   "users:\n" + repeat(n, "  u{i}: {shell: sh}\n"),
		"salt/s.sls": "s: test.nop\n" +
			"{% for name in pillar.users %}# {{ salt['pillar.get']('users:' ~ name ~ ':uid') }}\n{% endfor %}",
	}
}

func loopPasses(n int) tree {
	const sls = "{% set seen, order = {}, [] %}\n" +
		"{% for i in range({i}) if i not in seen %}" +
		"{% do seen.update({i: loop.index}) %}{% do order.append(i|string) %}# {{ order|length }}\n" +
		"{% endfor %}\n" +
		"s: test.nop"
	return tree{"salt/s.sls": numbered(n, sls)}
}

// series is a shape's cost at each of the sizes.
type series struct {
	Name, About string
	Costs       []cost
}

func (b bench) scale() (all []series, err error) {
	for _, s := range shapes {
		if !b.begin("scale/" + s.name) {
			continue
		}
		commands := make([][]string, len(sizes))
		for i, size := range sizes {
			folder := filepath.Join(b.scratch, fmt.Sprint("tree", i))
			commands[i], err = s.files(size).lay(folder, b.formula, "state.apply s")
			if err != nil {
				return nil, err
			}
		}
		costs, err := inTurns(commands)
		if err != nil {
			return nil, fmt.Errorf("%s: %w", s.name, err)
		}
		all = append(all, series{Name: s.name, About: s.about, Costs: costs})
	}
	return all, nil
}

// growth is the most that one step of the series multiplies the time by, and the memory.
func (s series) growth() (time, memory float64) {
	for i, larger := range s.Costs[1:] {
		time = max(time, larger.Seconds/s.Costs[i].Seconds)
		memory = max(memory, larger.Megabytes/s.Costs[i].Megabytes)
	}
	return time, memory
}
