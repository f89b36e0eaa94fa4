#!/bin/sh
# Runs each enabled plugin's own launcher, which Claude Code puts last on PATH, where another
# program of the same name would win.
for name in usage-band smartzone repo-guard memory delegation crunch shell-undo rotate blast-radius needs-you; do
  launcher=$(printf '%s\n' "$PATH" | tr : '\n' | while read -r folder; do
    [ ! -f "$folder/$name" ] || [ ! -f "$folder/../release.lock" ] || echo "$folder/$name"
  done | tail -n 1)
  if [ -n "$launcher" ]; then
    sh "$launcher" doctor --brief 2>&1 </dev/null
  else
    echo "$name: not installed"
  fi
done
# Claude Code shows no output of a skill's command that fails.
exit 0
