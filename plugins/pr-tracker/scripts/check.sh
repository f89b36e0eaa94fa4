#!/bin/sh
# check.sh BINARY
# Succeeds if the binary runs, and then stamps it, so that the launcher need not check it again.
# A blank or cut-short one is removed, so that it is installed afresh like a missing one.
binary=$1

# A binary that crashes must leave no core file in the person's project.
# shellcheck disable=SC3045
ulimit -c 0

# The shell takes a blank file for a script that succeeds, so success alone proves nothing.
if ! version=$("$binary" --version) || [ -z "$version" ]; then
  rm -f "$binary" "$binary.ran" "$binary.same"
  exit 1
fi

# A write in place could put the time back, so it is refused. On Windows that would hinder removal.
[ -e "$binary.exe" ] || chmod a-w "$binary"
ln -f "$binary" "$binary.same"
# shellcheck disable=SC3013
{ [ "$binary" -ef "$binary.same" ] || echo 'no hard link'; } >"$binary.ran"
touch -r "$binary" "$binary.ran"
exit 0
