package main

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
)

// server is a real one, installed in the sandbox of the test cases.
type server struct {
	name, packages string
	start          string // a script that returns once the server answers
	user           string // the states of one user
}

var servers = []server{
	{
		"postgres", "postgresql-15", "pg_ctlcluster 15 main start",
		"u{i}: {postgres_user.present: [password: secret{i}, createdb: true, groups: [pg_monitor]]}\n",
	},
	{
		"mysql", "mariadb-server",
		"install -d -o mysql /run/mysqld; mariadbd --user=mysql & until mariadb -e 'do 1'; do sleep 0.2; done",
		"u{i}:\n  mysql_user.present: [password: secret{i}]\n" +
			"  mysql_grants.present: [user: u{i}, grant: select, database: shop.*]\n",
	},
	{
		"rabbitmq", "rabbitmq-server",
		// The users are made in one command, since each start of rabbitmqctl takes a second.
		`rabbitmq-server & until grep -qs 'startup complete' /var/log/rabbitmq/*.log; do sleep 0.2; done
		rabbitmqctl eval '[rabbit_auth_backend_internal:add_user(<<"u", N/binary>>, <<"secret", N/binary>>, <<"cli">>)
			|| I <- lists:seq(0, 49), N <- [integer_to_binary(I)]].'`,
		"u{i}: {rabbitmq_user.present: [password: secret{i}]}\n",
	},
}

// timeUsers prints the processor seconds, in user and in system mode, of five runs of one user, and then of fifty.
const timeUsers = `
apply() { salt-call --local --retcode-passthrough state.apply $1 >/tmp/out || { cat /tmp/out >&2; exit 1; }; }
apply fifty
TIMEFORMAT='%U %S'
for sls in one fifty; do
  { time for run in 1 2 3 4 5; do apply $sls 2>&3; done; } 3>&2 2>&1
done`

// BenchmarkConvergedDatabaseUsers checks one user who is already there, and then fifty, each with a password.
// The goal is that fifty take at most three times the processor time of one, commands included: what they add is
// the rendering of their states, and the hashing of their passwords.
func BenchmarkConvergedDatabaseUsers(b *testing.B) {
	for _, s := range servers {
		b.Run(s.name, func(b *testing.B) {
			if _, err := exec.LookPath("apt-get"); err != nil || os.Geteuid() != 0 {
				b.Skip("left out: it needs root on Debian 12")
			}
			var one, fifty float64
			for b.Loop() {
				one, fifty = s.measure(b)
			}
			b.ReportMetric(0, "ns/op")
			b.ReportMetric(one, "cpu-ms/one-user")
			b.ReportMetric(fifty, "cpu-ms/fifty-users")
			if fifty > 3*one {
				b.Errorf("fifty users took %.1f times as long as one", fifty/one)
			}
		})
	}
}

// measure returns the processor milliseconds of a converged run of one user, and of fifty.
func (s server) measure(b *testing.B) (one, fifty float64) {
	output := func(argv ...string) string {
		var problems strings.Builder
		command := exec.CommandContext(b.Context(), argv[0], argv[1:]...)
		command.Stderr = &problems
		printed, err := command.Output()
		if err != nil {
			b.Fatalf("%s: %v\n%s", argv[0], err, problems.String())
		}
		return string(printed)
	}
	const cache = "/var/cache/formula-tests" // the sandbox has no network, but it sees this folder
	install := "apt-get install -y -qq --no-install-recommends -o Dir::Cache::archives=" + cache + " " + s.packages
	check(b, os.MkdirAll(cache+"/partial", 0o755))
	output(strings.Fields("flock " + cache + " " + install + " --download-only")...)

	seed, err := os.MkdirTemp("/tmp", "formula-bench") // not TMPDIR, which may be the /dev/shm that the sandbox covers
	check(b, err)
	defer os.RemoveAll(seed)
	self, err := os.Executable()
	check(b, err)
	output("install", "-D", self, filepath.Join(seed, "usr/local/bin/salt-call"))
	check(b, tree{"srv/salt/one.sls": repeat(1, s.user), "srv/salt/fifty.sls": repeat(50, s.user)}.write(seed))

	script := fmt.Sprintf("{ DEBIAN_FRONTEND=noninteractive %s --no-download || exit; %s; } >&2\n", install, s.start)
	var times [4]float64
	printed := output("../lib/sandbox", seed, "timeout", "30m", "bash", "-c", script+timeUsers)
	_, err = fmt.Sscan(printed, &times[0], &times[1], &times[2], &times[3])
	check(b, err)
	const millisecondsPerRun = 1000 / 5
	return (times[0] + times[1]) * millisecondsPerRun, (times[2] + times[3]) * millisecondsPerRun
}
