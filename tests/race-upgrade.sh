#!/bin/bash
# Times the Kubernetes formula's node upgrade under salt-run, Salt's and ours, on two OpenSSH servers in the sandbox
# of the test cases. It fails under the goal. kubectl and the three SLS files that the steps apply are stand-ins.
set -euo pipefail
goal=20

if (($# < 2 || $# > 3)); then
  echo "usage: $0 CHECKOUT SALT_RUN [FORMULA]" >&2
  exit 1
fi
lib=$(dirname "$(realpath "$0")")/lib
seed=$(mktemp -d)
trap 'rm -rf "$seed"' EXIT
chmod 755 "$seed"
put() { install -D -m "${2:-644}" /dev/stdin "$seed/$1"; }

put srv/ours/salt-run 755 <"${3:-bin/formula}"
put srv/servers.sh <"$lib/servers.sh"
# Salt's rosters match no compound target, and its steps need ssh: True. Both programs get the same file.
sed -e "s/ and I@kubernetes:master//; /tgt_type/d" -e '/- tgt:/a\    - ssh: True' \
  "$1/kubernetes/orchestrate/compute_upgrade.sls" | put srv/salt/upgrade.sls
for sls in salt/minion/cert docker/host kubernetes/pool; do
  echo "echo $sls >>/srv/steps: cmd.run" | put srv/salt/$sls.sls
done
printf '#!/bin/sh\necho "$1" >>/srv/steps\n' | put usr/local/bin/kubectl 755
echo 'ssh_priv: /etc/parity/id' | put etc/salt/master

put srv/race <<'END'
. /srv/servers.sh
targets 2
sed -i 's/^t1:/ctl01:/; s/^t2:/cmp1:/' /etc/salt/roster
upgrade() {
  : >/srv/steps
  "$1" state.orchestrate upgrade 'pillar={event_originator: cmp1}' </dev/null >/tmp/log 2>&1
  [[ $(wc -l </srv/steps) == 6 ]] || { tail -30 /tmp/log >&2; exit 1; }
}
logins() { for port in 2201 2202; do ssh -n -i /etc/parity/id -p $port 127.0.0.1 true; done; }
# The processor time of all in the sandbox, servers included, in hundredths of a second.
ticks() { cat /proc/[0-9]*/stat 2>/dev/null | sed 's/.*) //' | awk '{ sum += $12 + $13 + $14 + $15 } END { print sum }'; }
# timed prints the wall and processor seconds of a command's second run. The first sends the program to the hosts.
timed() {
  "$@"
  local start=$EPOCHREALTIME before=$(ticks)
  "$@"
  awk "BEGIN { print $EPOCHREALTIME - $start, ($(ticks) - $before) / 100 }"
}
timed upgrade /srv/ours/salt-run
timed upgrade "$1"
timed logins
END

"$lib/sandbox" "$seed" bash /srv/race "$(realpath -s "$2")" | awk -v goal=$goal '
  BEGIN { split("formula,Salt,one login to each host", names, ",") }
  { wall[NR] = $1; cpu[NR] = $2; printf "%s: %.2f s, %.2f s of CPU\n", names[NR], $1, $2 }
  END {
    if (NR < 3) exit 1
    printf "%.1f times faster, with %.1f times less CPU; the goal is %d\n", wall[2] / wall[1], cpu[2] / cpu[1], goal
    exit wall[2] < goal * wall[1]
  }'
