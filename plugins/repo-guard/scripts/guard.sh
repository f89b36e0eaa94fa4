# shellcheck shell=sh disable=SC2154
# Sourced by missing.sh. Without the binary, any shell or MCP call that mentions git or gh is asked
# about, provided that something is protected.
needs_asking() {
  list=${PROTECTED_REPOS_FILE:-${CLAUDE_PLUGIN_OPTION_LIST_FILE:-${CLAUDE_CONFIG_DIR:-$HOME/.claude}/protected-repos.json}}
  case $list in \~/*) list=$HOME/${list#??} ;; esac
  [ -n "${CLAUDE_PLUGIN_OPTION_PROTECT-}" ] || { [ -e "$list" ] && ! [ -r "$list" ]; } || grep -qs '"' "$list" || return 1
  case $payload in *'"tool_name":"'[EWN]* | *'"tool_name": "'[EWN]*) return 1 ;; esac
  # Only the call is searched, because a project's path may well mention git.
  printf '%s' "$payload" | tr -d '\n' | sed -n 's/.*\("tool_name".*\)/\1/p' | sed 's/"cwd": *"[^"]*"//; s/\\[nt]/ /g' |
    grep -Eiq '(^|[^[:alnum:]])(git|gh|github)([^[:alnum:]]|$)'
}
