#!/bin/bash
# Times `formula test` beside the salt-call commands that a formula's tests/run_tests.sh makes, and fails under the goal.
# Salt's side leaves out the script's pip install, its clones and its model validation. Both sides work on a copy.
set -euo pipefail
shopt -s nullglob
goal=10

if (($# < 2 || $# > 3)); then
  echo "usage: $0 CHECKOUT SALT_CALL [FORMULA]" >&2
  exit 1
fi
salt_call=$(realpath -s "$2") formula=$(realpath "${3:-bin/formula}")
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
cp -r "$1" "$work/ours"
cp -r "$1" "$work/salts"
name=$(sed -n 's/^name: *"\?\([^"]*\)"\?/\1/p' "$1/metadata.yml")
# Salt on Python 3 needs this. formula does not.
find "$work/salts/$name" -type f -exec sed -i -E 's/\.iter(items|keys|values)\(\)/.\1()/g' {} +

suites=()
mkdir "$work"/{etc,pillar}
echo base: >"$work/pillar/top.sls"
for file in "$work"/salts/tests/pillar/*.sls; do
  if grep -q "$name:" "$file"; then
    suites+=("$(basename "$file" .sls)")
    echo "  ${suites[-1]}: [${suites[-1]}]" >>"$work/pillar/top.sls"
  fi
done
cat >"$work/etc/minion" <<END
cachedir: $work/cache
extension_modules: $work/modules
verify_env: false
minion_id_caching: false
file_roots: {base: [$work/salts]}
pillar_roots: {base: [$work/pillar, $work/salts/tests/pillar]}
END

calls=0
call() {
  calls=$((calls + 1))
  PATH=$work/salts/tests/mock_bin:$PATH "$salt_call" --retcode-passthrough --local -c "$work/etc" --log-file=/dev/null "$@"
}

under_salt() {
  call saltutil.sync_all || return
  for suite in "${suites[@]}"; do
    call grains.set noservices False force=True || return
    call --id="$suite" state.show_sls "$name" || return
    for meta in "$work/salts/$name"/meta/*; do
      call --out=quiet --id="$suite" cp.get_template "$meta" "$work/rendered" || return
    done
  done
}

# timed sets wall and cpu to the seconds that a command takes.
timed() {
  local TIMEFORMAT='%R %U %S' user system
  { time "$@" >"$work/log" 2>&1; } 2>"$work/time" || { tail -30 "$work/log" >&2; exit 1; }
  read -r wall user system <"$work/time"
  cpu=$(awk "BEGIN { print $user + $system }")
}

export LC_NUMERIC=C
timed "$formula" test "$work/ours"
our_wall=$wall our_cpu=$cpu
echo "formula test, ${#suites[@]} suites: $wall s, $cpu s of CPU"
timed under_salt
echo "salt-call, $calls commands: $wall s, $cpu s of CPU"
awk "BEGIN {
  printf \"%.1f times faster, with %.1f times less CPU; the goal is $goal\n\", $wall / $our_wall, $cpu / $our_cpu
  exit $wall < $goal * $our_wall
}"
