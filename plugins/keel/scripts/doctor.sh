#!/bin/sh
# doctor.sh NAME...
# Runs the doctor of each of these plugins, by its own launcher.
root=$(CDPATH='' cd "$(dirname "$0")/.." && pwd -P) || exit 1

# A directory marketplace has its plugins side by side. A git one has a folder for each version,
# and marks those that are no longer used.
launcher_of() {
  for folder in "$root/../$1" "$root/../../$1"/*; do
    [ ! -f "$folder/bin/$1" ] || [ -e "$folder/.orphaned_at" ] || echo "$folder/bin/$1"
  done | tail -n 1
}

for name in "$@"; do
  launcher=$(launcher_of "$name")
  if [ -n "$launcher" ]; then
    sh "$launcher" doctor --brief 2>&1 </dev/null
  else
    echo "$name: enabled, but not installed. Run /plugin install $name"
  fi
done
