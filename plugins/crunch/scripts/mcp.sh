# shellcheck shell=sh disable=SC2154,SC2034
# Sourced by missing.sh. Claude Code leaves a server that fails to start alone for 15 minutes, so
# this answers with no tools until the binary can take over the connection.
while read -r request; do
  id=$(printf '%s' "$request" | sed -En 's/.*"id": *([0-9]+|"[^"]*").*/\1/p')
  case $request in
    *'"initialize"'*)
      answer='"result":{"protocolVersion":"2025-06-18","capabilities":{"tools":{"listChanged":true}},'
      answer=$answer'"serverInfo":{"name":"'$name'","version":"'$version'"}}'
      ;;
    *'"tools/list"'*) answer='"result":{"tools":[]}' ;;
    *) answer='"error":{"code":-32601,"message":"no such method"}' ;;
  esac
  [ -z "$id" ] || printf '{"jsonrpc":"2.0","id":%s,%s}\n' "$id" "$answer"
  case $request in *'"tools/list"'*) break ;; esac
done
install_and_wait
if [ -x "$binary" ]; then
  echo '{"jsonrpc":"2.0","method":"notifications/tools/list_changed"}'
  exec "$binary" "$@"
fi
[ ! -f "$job/failed" ] || read -r _ _ cause <"$job/failed"
