#!/bin/sh
# check.sh BINARY
# Succeeds if the binary runs, and then stamps it, so that the launcher need not check it again.
# An empty or cut-short one is removed, so that it is installed afresh like a missing one.
binary=$1

# A binary that crashes must leave no core file in the person's project.
# shellcheck disable=SC3045
ulimit -c 0

# The shell would take an empty file for a script that succeeds.
if [ -s "$binary" ] && "$binary" --version; then
  touch -r "$binary" "$binary.ran"
  exit 0
fi
rm -f "$binary" "$binary.ran"
exit 1
