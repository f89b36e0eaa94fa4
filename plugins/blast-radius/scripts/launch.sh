# shellcheck shell=sh disable=SC2154
# Sourced with keel_root set. Once the binary is in place, this starts no other process.
keel_cache=${XDG_CACHE_HOME:-${HOME-}/.cache}/keel
for keel_binary in "$keel_root/.native/blast-radius-0.2.0" "$keel_cache/native/blast-radius-0.2.0"; do
  [ ! -x "$keel_binary" ] || exec "$keel_binary" "$@"
done
sh "$keel_root/scripts/missing.sh" blast-radius 0.2.0 "$keel_cache" "$@" && exit
keel_status=$?
# Claude Code takes some of a hook's exit codes as "block this".
[ "${1-}" != hook ] || exit 0
exit "$keel_status"
