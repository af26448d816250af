# Starts `formula rpc` on a target, after receiving the binary if it is not there.
# Arguments: the roster's thin_dir (may be empty), and "wipe" to keep nothing.
# The lines are joined with spaces and pass through any login shell, so each command
# ends in a semicolon, and there are no exclamation marks.
say() { printf "\n%s %s\n" "@formula" "$*"; };
fail() { say error "$*"; exit 1; };
# Enters a folder if only this user can change it, and else says why not.
# Afterwards paths are relative, so that nobody can swap the folder once it is checked.
enter() {
  folder=$1;
  why="$folder is a symbolic link"; [ -L "$folder" ] && return 1;
  why="the folder $folder belongs to another user"; cd -- "$folder" 2>/dev/null && [ -O . ] || return 1;
  why="other users can write to the folder $folder"; case $(ls -ld .) in ?????w*|????????w*) return 1;; esac;
};
# Any user can take the usual name first. A name that cannot be guessed then serves, and is found again next time.
enter_default() {
  usual=/var/tmp/.formula-$(id -u);
  [ -d "$usual" ] || mkdir -m 700 -- "$usual" 2>/dev/null;
  enter "$usual" && return;
  for other in "$usual".*; do enter "$other" && return; done;
  other=$(mktemp -d "$usual.XXXXXXXXXX" 2>&1) || fail "cannot make a folder in /var/tmp (set thin_dir): $other";
  enter "$other";
};
enter_given() {
  [ -d "$1/formula" ] || why=$(umask 077; mkdir -p -- "$1/formula" 2>&1) || fail "cannot make the folder $1/formula: $why";
  why="the folder $1 belongs to another user"; [ -O "$1" ] || [ -k "$1" ] || return 1;
  enter "$1/formula";
};
say system "$(uname -sm)";
read -r build size || exit 1;
start=$PWD;
if [ -n "$1" ]; then enter_given "$1"; else enter_default; fi || fail "$why: remove it, or set thin_dir";
binary=./formula-$build; [ -z "$2" ] || binary=$binary.$$;
if [ -x "$binary" ] && [ "$(wc -c <"$binary")" -eq "$size" ]; then :; else
  part=./part.$$; trap "rm -f $part" EXIT; trap exit HUP PIPE TERM;
  if command -v gzip >/dev/null; then say send gzip; unpack="gzip -dc"; else say send plain; unpack=cat; fi;
  read -r length hash || exit 1;
  why=$({ head -c "$length" | $unpack >"$part"; } 2>&1) || fail "cannot write formula to $folder:" $why;
  chmod 700 "$part"; got=$("$part" rpc --print-hash 2>&1);
  [ "$got" = "$hash" ] || fail "formula arrived damaged, or cannot run from $folder (if that is mounted noexec, set thin_dir): $got";
  mv -f "$part" "$binary" || fail "cannot keep formula in $folder";
  find . -name "formula-*" -mtime +30 -exec rm -f {} +;
fi;
# At a lower level, each bash that a state starts under sshd would read ~/.bashrc.
export SHLVL=1;
say ready "$PWD";
[ -n "$2" ] || exec "$binary" rpc --dir "$start";
trap "rm -f $binary" EXIT; trap exit HUP PIPE TERM; "$binary" rpc --dir "$start";
