# Starts `formula rpc` on a target, after receiving the binary if it is not there.
# Arguments: the folder (may be empty), and "wipe" to keep nothing.
# The lines are joined with spaces and pass through any login shell, so each command
# ends in a semicolon, and there are no exclamation marks.
say() { printf "\n%s %s\n" "@formula" "$*"; };
fail() { say error "$*"; exit 1; };
say system "$(uname -sm)";
read -r hash size || exit 1;
start=$PWD; folder=${1:+$1/formula}; folder=${folder:-/var/tmp/.formula-$(id -u)};
[ -d "$folder" ] || why=$(umask 077; mkdir -p -- "$folder" 2>&1) || fail "cannot make the folder $folder: $why";
[ -z "$1" ] || [ -O "$1" ] || [ -k "$1" ] || fail "the folder $1 belongs to another user: remove it, or set thin_dir";
[ -L "$folder" ] && fail "$folder is a symbolic link: remove it, or set thin_dir";
# From here on paths are relative, so that nobody can swap the folder after it is checked.
cd -- "$folder" 2>/dev/null && [ -O . ] || fail "the folder $folder belongs to another user: remove it, or set thin_dir";
case $(ls -ld .) in ?????w*|????????w*) fail "other users can write to the folder $folder: remove it, or set thin_dir";; esac;
binary=./formula-$hash; [ -z "$2" ] || binary=$binary.$$;
if [ -x "$binary" ] && [ "$(wc -c <"$binary")" -eq "$size" ]; then :; else
  part=./part.$$; trap "rm -f $part" EXIT; trap exit HUP PIPE TERM;
  say send;
  why=$(head -c "$size" 2>&1 >"$part") || fail "cannot write formula to $folder: $why";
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
