package main

import (
	"fmt"
	"strconv"
	"strings"
)

// table prints as Markdown. Its first labels columns are text, and the others numbers.
type table struct {
	name   string
	labels int
	head   []string
	rows   [][]string
}

func (t table) String() string {
	line := func(cells []string) string { return "| " + strings.Join(cells, " | ") + " |\n" }
	text := line(t.head) + "|" + strings.Repeat("---|", t.labels) + strings.Repeat("--:|", len(t.head)-t.labels) + "\n"
	for _, row := range t.rows {
		text += line(row)
	}
	return text
}

func (f figures) tables() []table {
	return []table{workloadTable(f.Workloads), scaleTable(f.Scale), hostTable(f.Hosts), reviewTable(f.Reviews)}
}

func workloadTable(comparisons []comparison) table {
	workloads := table{
		name:   "workloads",
		labels: 2,
		head:   []string{"Workload", "What it does", "formula", "Salt", "Faster", "Memory", "Salt's memory"},
	}
	for _, c := range comparisons {
		row := []string{c.Name, c.About, duration(c.Formula.Seconds), "", "", megabytes(c.Formula), ""}
		if c.Salt.Seconds > 0 {
			row[3] = duration(c.Salt.Seconds)
			row[4] = c.ratio()
			row[6] = megabytes(c.Salt)
		}
		workloads.rows = append(workloads.rows, row)
	}
	return workloads
}

func scaleTable(all []series) table {
	scale := table{name: "scale", labels: 1, head: []string{"What grows"}}
	for _, size := range sizes {
		scale.head = append(scale.head, thousands(size))
	}
	scale.head = append(scale.head, "Memory at the last", "Worst step: time", "Worst step: memory")
	for _, s := range all {
		row := []string{s.About}
		for _, c := range s.Costs {
			row = append(row, duration(c.Seconds))
		}
		time, memory := s.growth()
		largest := s.Costs[len(s.Costs)-1]
		row = append(row, megabytes(largest), fmt.Sprintf("%.1f×", time), fmt.Sprintf("%.1f×", memory))
		scale.rows = append(scale.rows, row)
	}
	return scale
}

func hostTable(runs []fleetRun) table {
	hosts := table{
		name: "hosts",
		head: []string{"Hosts", "Highstate", "For each host", "`ssh HOST true` alone", "Controller's memory"},
	}
	for _, r := range runs {
		hosts.rows = append(hosts.rows, []string{
			strconv.Itoa(r.Hosts),
			duration(r.Formula.Seconds),
			duration(r.secondsPerHost()),
			duration(r.Logins.Seconds),
			megabytes(r.Formula),
		})
	}
	return hosts
}

func (c comparison) ratio() string { return fmt.Sprintf("%.0f×", c.Salt.Seconds/c.Formula.Seconds) }

func duration(seconds float64) string {
	switch {
	case seconds < 0.01:
		return fmt.Sprintf("%.1f ms", seconds*1000)
	case seconds < 1:
		return fmt.Sprintf("%.0f ms", seconds*1000)
	}
	return fmt.Sprintf("%.2f s", seconds)
}

func megabytes(c cost) string { return fmt.Sprintf("%.0f MB", c.Megabytes) }

func thousands(n int) string {
	if n < 1000 {
		return strconv.Itoa(n)
	}
	return fmt.Sprintf("%s,%03d", thousands(n/1000), n%1000)
}
