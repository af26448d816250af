# The verbs of a case's script. Each prints only what Salt and formula must agree on.
_salt() { salt-call --local --retcode-passthrough --out=json "$@" 2>>/dev/shm/stderr; }
_view() { casetool "$@"; }
_run() {
  local view=$1 code=0
  shift
  _salt "$@" >/dev/shm/out || code=$?
  _view "$view" "$code" </dev/shm/out
}

# call FUNCTION ARG...: the return value, with its key order, and the exit status.
call() { echo "\$ call $*"; _run value "$@"; }
# sorted FUNCTION ARG...: the same, with keys sorted, where Salt's own order is an accident.
sorted() { echo "\$ sorted $*"; _run sorted "$@"; }
# high FUNCTION ARG...: compiled state data, a state a line.
high() { echo "\$ high $*"; _run high "$@"; }
# states FUNCTION ARG...: each state in run order with its result and changes, and the exit status.
states() { echo "\$ states $*"; _run states "$@"; }
# apply ARG...: states, for state.apply.
apply() { echo "\$ apply $*"; _run states state.apply "$@"; }
# comments ARG...: apply, with each state's comment too.
comments() { echo "\$ comments $*"; _run comments state.apply "$@"; }
# brief ARG...: apply, saying only whether each state had changes.
brief() { echo "\$ brief $*"; _run brief state.apply "$@"; }
# show PATH...: type, mode, owner and content of each path, and of everything below it.
show() { echo "\$ show $*"; _view tree "$@"; }
# as_minion: write formula's Salt modules, and send the verbs above to them through a stand-in for Salt.
as_minion() {
  formula salt-module /srv/salt >/dev/null
  _salt() { /usr/bin/python3 /srv/.lib/standin.py "$@" 2>>/dev/shm/stderr; }
  # reply FUNCTION ARG...: the return value on one line, even of a failed call, and the exit status.
  reply() { echo "\$ reply $*"; _salt "$@"; echo "exit $?"; }
}
. "${BASH_SOURCE%/*}/servers.sh"
