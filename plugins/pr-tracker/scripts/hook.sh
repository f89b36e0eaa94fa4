# shellcheck shell=sh
# Sourced by hooks.json, so that Claude Code's own shell becomes the binary.
[ "${CLAUDE_PLUGIN_OPTION_ENABLED-}" != false ] || exit 0
keel_root=$CLAUDE_PLUGIN_ROOT
set -- hook
# shellcheck source-path=SCRIPTDIR/..
. "$keel_root/scripts/launch.sh"
