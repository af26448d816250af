package main

import (
	"fmt"
	"path/filepath"
)

// workload is a tree that formula and Salt both run. It writes only under the folder that the grain `out` names.
type workload struct {
	name, about, arguments string
	files                  tree
}

// layeredMap is the usual map.jinja: defaults, then the platform's settings, then pillar.
func layeredMap() tree {
	return tree{
		"salt/defaults.yaml": "root: /var/lib/app\nparts:\n" +
			repeat(40, "  part{i}: {port: 80{i}, workers: 2, tags: [a, b]}\n"),
		"salt/map.jinja": `{% import_yaml 'defaults.yaml' as defaults %}
{% set platforms = {'default': {'user': 'app'}, 'RedHat': {'user': 'nobody'}} %}
{% set platform = salt['grains.filter_by'](platforms, merge=salt['pillar.get']('app', {})) %}
{% set app = salt['slsutil.merge'](defaults, platform) %}
`,
		"salt/part.conf": `{% from 'map.jinja' import app with context -%}
user {{ app.user }}
{% for key, setting in app.parts[part]|dictsort %}{{ key }} {{ setting|json }}
{% endfor %}`,
		"pillar/p.sls": "app:\n  parts:\n" + repeat(10, "    part{i}: {workers: 8}\n"),
	}
}

func workloads() []workload {
	compiled := layeredMap().with(40, "salt/part{i}.sls", `{% from 'map.jinja' import app with context %}
{% for worker in range(app.parts.part{i}.workers) %}
part{i}-{{ worker }}:
  file.managed:
    - name: {{ app.root }}/part{i}/{{ worker }}.conf
    - user: {{ app.user }}
    - context: {{ app.parts.part{i}|json }}
{% endfor %}`)
	compiled["salt/s.sls"] = "include:\n" + repeat(40, "  - part{i}\n")

	templated := layeredMap()
	templated["salt/s.sls"] = `{% for i in range(200) %}
conf-{{ i }}:
  file.managed:
    - name: {{ grains.out }}/{{ i }}.conf
    - source: salt://part.conf
    - template: jinja
    - makedirs: true
    - context: {part: part{{ i % 40 }}}
reload-{{ i }}:
  test.nop:
    - onchanges: [file: conf-{{ i }}]
{% endfor %}`

	guarded := tree{"salt/s.sls": repeat(100, "step{i}:\n  cmd.run:\n    - name: exit 1\n    - unless: test -d /\n")}

	return []workload{
		{"start-up", "`test.ping`", "test.ping", nil},
		{"compile", "Compile 40 SLS files that each import a layered `map.jinja`", "state.show_sls s", compiled},
		{"templates", "Check 200 files whose template imports that map, each with a watcher",
			"state.apply s", templated},
		{"guards", "Check 100 commands, each with an `unless` that starts a shell", "state.apply s", guarded},
	}
}

// comparison is a workload's cost under each program. Salt's is zero if there was none to run.
type comparison struct {
	Name, About   string
	Formula, Salt cost
}

func (b bench) compareWorkloads() (comparisons []comparison, err error) {
	for _, w := range workloads() {
		if !b.begin("workload/" + w.name) {
			continue
		}
		c := comparison{Name: w.name, About: w.about}
		c.Formula, err = b.timeWorkload(w, b.formula)
		if err != nil {
			return nil, err
		}
		if b.salt != "" {
			c.Salt, err = b.timeWorkload(w, b.salt)
			if err != nil {
				return nil, err
			}
			if c.Salt.Results != c.Formula.Results {
				return nil, fmt.Errorf("%s is not the same work: formula gave %d results, and Salt %d",
					w.name, c.Formula.Results, c.Salt.Results)
			}
		}
		comparisons = append(comparisons, c)
	}
	return comparisons, nil
}

func (b bench) timeWorkload(w workload, program string) (cost, error) {
	argv, err := w.files.lay(filepath.Join(b.scratch, "tree"), program, w.arguments)
	if err != nil {
		return cost{}, err
	}
	return warm(argv)
}
