package main

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
)

var reviewedHostCounts = []int{50, 500}

// reviewRun is check --grains on a folder of that many hosts.
type reviewRun struct {
	Hosts int
	Cost  cost
}

// reviewedSite gives each host 300 states: 30 services, each with a map, pillar and three templates.
func reviewedSite() tree {
	return tree{
		"pillar/top.sls": "base: {'*': [common], 'role:web': [match: grain, web]}\n",
		"pillar/common.sls": "site: {name: {{ grains.id }}}\n" +
			repeat(30, "app{i}: {port: 80{i}, workers: {{ grains.num_cpus }}, peers: [a, b, c]}\n"),
		"pillar/web.sls": "app0: {port: 443}\n",
		"salt/top.sls":   "base:\n  '*':\n" + repeat(30, "    - app{i}\n"),
	}.with(30, "salt/app{i}/map.jinja", `{% set app = salt['grains.filter_by']({
  'Debian': {'package': 'app{i}', 'folder': '/etc/app{i}'},
  'RedHat': {'package': 'app{i}-server', 'folder': '/etc/app{i}.d'},
}, merge=salt['pillar.get']('app{i}')) %}
`).with(30, "salt/app{i}/app.conf", `{% from 'app{i}/map.jinja' import app %}
listen {{ pillar.site.name }}:{{ app.port }}
workers {{ app.workers }}
{% for peer in app.peers %}peer {{ peer }}
{% endfor %}`).with(30, "salt/app{i}/init.sls", `{% from 'app{i}/map.jinja' import app %}
app{i}:
  pkg.installed: [name: {{ app.package }}]
  group.present: []
  user.present: [gid: app{i}, require: [group: app{i}]]
  service.running: [watch: [file: {{ app.folder }}/*]]
{{ app.folder }}: {file.directory: [user: app{i}, require: [user: app{i}]]}
{% for name in ['main', 'log', 'limits'] %}
{{ app.folder }}/{{ name }}.conf: {file.managed: [source: salt://app{i}/app.conf, template: jinja, mode: '0640']}
{% endfor %}
app{i}-init: {cmd.run: [name: app{i} init, creates: /var/lib/app{i}]}
app{i} prune: {cron.present: [hour: 3]}
`)
}

// review lets every host have this machine's grains, which are as many as formula grains would save.
func (b bench) review() (runs []reviewRun, err error) {
	if !b.begin("review") {
		return nil, nil
	}
	folder := filepath.Join(b.scratch, "review")
	formula := filepath.Join(b.scratch, "formula")
	if err := os.Symlink(b.formula, formula); err != nil {
		return nil, err
	}
	if err := reviewedSite().write(folder); err != nil {
		return nil, err
	}
	grains, err := exec.Command(b.formula, "--local", "-c", folder, "--out=yaml", "grains.items").Output()
	if err != nil {
		return nil, err
	}
	saved := strings.TrimPrefix(string(grains), "local:\n") + "  role: web\n  __interfaces__: {}\n"
	for _, count := range reviewedHostCounts {
		if err := (tree{}).with(count, "hosts/h{i}.yaml", saved).write(folder); err != nil {
			return nil, err
		}
		measured, err := runOnce([]string{
			formula, "check", "-c", folder, "--grains", folder + "/hosts",
			"--file-root", folder + "/salt", "--pillar-root", folder + "/pillar",
		})
		if err != nil {
			return nil, err
		}
		runs = append(runs, reviewRun{count, measured})
	}
	return runs, nil
}

// The goals of the largest review.
const (
	reviewProcessorSeconds = 30
	reviewMegabytes        = 300
)

func reviewMisses(runs []reviewRun) (misses []string) {
	for _, run := range runs {
		spent := run.Cost.ProcessorSeconds
		if spent > reviewProcessorSeconds || run.Cost.Megabytes > reviewMegabytes {
			misses = append(misses,
				fmt.Sprintf("a review of %d hosts took %.1f s and %s", run.Hosts, spent, megabytes(run.Cost)))
		}
		if growth := run.secondsPerHost() / runs[0].secondsPerHost(); growth > slack {
			misses = append(misses,
				fmt.Sprintf("a review of %d hosts took %.1f times as long for each", run.Hosts, growth))
		}
	}
	return misses
}

func (r reviewRun) secondsPerHost() float64 { return r.Cost.ProcessorSeconds / float64(r.Hosts) }

func reviewTable(runs []reviewRun) table {
	review := table{name: "review", head: []string{"Hosts", "Processor time", "For each host", "Memory"}}
	for _, run := range runs {
		review.rows = append(review.rows, []string{
			thousands(run.Hosts), duration(run.Cost.ProcessorSeconds), duration(run.secondsPerHost()),
			megabytes(run.Cost),
		})
	}
	return review
}
