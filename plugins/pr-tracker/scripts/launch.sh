# shellcheck shell=sh disable=SC2154,SC3013
# Sourced with keel_root set. Once the binary is in place, this starts no other process.
keel_cache=${XDG_CACHE_HOME:-${HOME-}/.cache}/keel
for keel_binary in "$keel_root/.native/pr-tracker-0.2.0" "$keel_cache/native/pr-tracker-0.2.0"; do
  [ -x "$keel_binary" ] || continue
  # A binary that has been seen to run has a stamp with its own time, which a write changes, and a
  # hard link, which a copy loses even if it keeps the time. Without links the stamp is not empty.
  # The doctor trusts neither, and nor does a mod that got no response from the binary.
  if [ "${1-}" != doctor ] && [ -z "${KEEL_RECHECK-}" ] && [ -s "$keel_binary" ] &&
    { [ "$keel_binary" -ef "$keel_binary.same" ] || [ -s "$keel_binary.ran" ]; } && [ -e "$keel_binary.ran" ] &&
    ! [ "$keel_binary" -nt "$keel_binary.ran" ] && ! [ "$keel_binary" -ot "$keel_binary.ran" ]; then
    exec "$keel_binary" "$@"
  fi
  if sh "$keel_root/scripts/check.sh" "$keel_binary" </dev/null >/dev/null 2>&1; then
    exec "$keel_binary" "$@"
  fi
done
sh "$keel_root/scripts/missing.sh" pr-tracker 0.2.0 "$keel_cache" "$@" && exit
keel_status=$?
# Claude Code takes some of a hook's exit codes as "block this".
[ "${1-}" != hook ] || exit 0
exit "$keel_status"
