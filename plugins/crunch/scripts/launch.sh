# shellcheck shell=sh disable=SC2154,SC3013
# Sourced with keel_root set. Once the binary is in place, this starts no other process.
keel_cache=${XDG_CACHE_HOME:-${HOME-}/.cache}/keel
for keel_binary in "$keel_root/.native/crunch-0.2.0" "$keel_cache/native/crunch-0.2.0"; do
  [ -x "$keel_binary" ] || continue
  # A binary that has been seen to run has a stamp with its own time. Any write or copy parts the two.
  if [ -s "$keel_binary" ] && [ -e "$keel_binary.ran" ] &&
    ! [ "$keel_binary" -nt "$keel_binary.ran" ] && ! [ "$keel_binary" -ot "$keel_binary.ran" ]; then
    exec "$keel_binary" "$@"
  fi
  if sh "$keel_root/scripts/check.sh" "$keel_binary" </dev/null >/dev/null 2>&1; then
    exec "$keel_binary" "$@"
  fi
done
sh "$keel_root/scripts/missing.sh" crunch 0.2.0 "$keel_cache" "$@" && exit
keel_status=$?
# Claude Code takes some of a hook's exit codes as "block this".
[ "${1-}" != hook ] || exit 0
exit "$keel_status"
