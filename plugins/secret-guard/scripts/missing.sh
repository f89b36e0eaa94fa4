#!/bin/sh
# missing.sh NAME VERSION CACHE ARGUMENT...
# Stands in for a binary that is not there yet: starts its installation and says how that is going.
# Exits 75 while it is installing and 1 after a failure.
name=$1 version=$2 cache=$3
shift 3
entry=${1-}
root=$(CDPATH='' cd "$(dirname "$0")/.." && pwd -P) || exit 1

for folder in "$root/.native" "$cache/native" ''; do
  [ -n "$folder" ] && mkdir -p "$folder" 2>/dev/null && [ -w "$folder" ] && break
done
binary=$folder/$name-$version
job=$binary.install

[ "$entry" != hook ] || payload=$(cat)
# A guard brings needs_asking, which says whether this payload must not pass unchecked.
# shellcheck source=/dev/null
[ ! -f "$root/scripts/guard.sh" ] || . "$root/scripts/guard.sh"

# Only a call that has not yet run can be asked about. This sets event to the one that is answered.
must_ask() {
  event=$(printf '%s' "$payload" | grep -Eo '"hook_event_name": *"[A-Za-z]*"' | head -n 1 | cut -d '"' -f 4)
  case $event in
    PreToolUse | PreSkillShellCommand) command -v needs_asking >/dev/null && needs_asking ;;
    *) return 1 ;;
  esac
}

json_text() {
  printf '%s' "$1" | tr -d '\000-\037' | sed 's/[\\"]/\\&/g'
}

tell() {
  printf '{"systemMessage":"%s"}\n' "$(json_text "$1")"
}

# is_news TEXT FOLDER
# True for one caller for each text, so that a notice is not repeated on every hook.
is_news() {
  [ "${CLAUDE_CODE_SESSION_ATTENDED-}" != 0 ] || return 1
  if [ -z "$folder" ]; then
    case $payload in *'"SessionStart"'*) return 0 ;; *) return 1 ;; esac
  fi
  mkdir -p "$2" 2>/dev/null || set -- "$1" "$job"
  mkdir "$2/told-$(printf '%s' "$1" | cksum | tr -dc 0-9)" 2>/dev/null
}

install_and_wait() {
  sh "$root/scripts/provision.sh" "$root" "$name" "$binary" "$cache" wait </dev/null >&2
}

# finish STATUS NEWS [DETAIL [NEWS_OF_ALL]]
# What is true of all plugins is said by the hook of only one of them.
finish() {
  if [ "$entry" = hook ]; then
    if must_ask; then
      printf '{"hookSpecificOutput":{"hookEventName":"%s","permissionDecision":"ask","permissionDecisionReason":"%s"}}\n' \
        "$event" "$(json_text "This could not be checked. $2${3-}")"
    elif [ -n "${4-}" ]; then
      ! is_news "$4 $session" "$cache/told-$version" || tell "$4"
    elif is_news "$2" "$job"; then
      tell "$2${3-}"
    fi
  else
    printf '%s\n' "$2${3-}" >&2
  fi
  exit "$1"
}

[ -n "$folder" ] || finish 1 "$name is not running: it can write to neither $root nor $cache."
mkdir -p "$job"

session=''
if ! grep -q '^url ' "$root/release.lock" &&
  ! (PATH=$PATH:${CARGO_HOME:-$HOME/.cargo}/bin && command -v cargo >/dev/null); then
  # Nothing works until the person acts, so each session is told.
  session=${CLAUDE_CODE_SESSION_ID-}
  advice='no release is pinned, and building it needs Rust (https://rustup.rs).'
  finish 1 "$name is not running: $advice" '' "Keel is not running: $advice"
fi

# /keel:doctor asks for a brief report, and cannot wait minutes for a build.
if [ "$entry" = doctor ] && [ "${2-}" != --brief ]; then
  echo "$name is not installed yet. Installing it now; progress is in $job/log" >&2
  install_and_wait
  [ ! -x "$binary" ] || exec "$binary" "$@"
fi

retry_at=0 cause=''
[ ! -f "$job/failed" ] || read -r retry_at _ cause <"$job/failed"
if [ "$(date +%s)" -ge "${retry_at:-0}" ]; then
  # Its own session or process group, so that it outlives this hook and Claude Code itself.
  (
    set -m 2>/dev/null
    # macOS's nohup refuses to start anything under launchd and in some tmux sessions.
    trap '' HUP
    "$(command -v setsid || echo env)" sh "$root/scripts/provision.sh" "$root" "$name" "$binary" "$cache" &
  ) </dev/null >/dev/null 2>&1
fi

if [ "$entry" = hook ] && [ -z "$cause" ] && grep -q '^url ' "$root/release.lock" && must_ask; then
  for _ in 1 2 3 4 5; do
    sleep 1
    [ ! -x "$binary" ] || { printf '%s' "$payload" | "$binary" hook; exit 0; }
    [ ! -f "$job/failed" ] || break
  done
fi

# shellcheck source=/dev/null
[ "$entry" != mcp ] || [ -n "$cause" ] || [ ! -f "$root/scripts/mcp.sh" ] || . "$root/scripts/mcp.sh"

[ -z "$cause" ] || finish 1 "$name is not running: $cause." " To try again now, run \"$root/bin/$name\" doctor"
step=$(cat "$job/step" 2>/dev/null)
compiled=$(grep -c Compiling "$cache/build-$version/log" 2>/dev/null) && step="$step, $compiled crates so far"
finish 75 "$name is installing" "${step:+ ($step)} and starts by itself when that is done." \
  "Keel is installing in the background. Each plugin starts by itself when it is ready."
