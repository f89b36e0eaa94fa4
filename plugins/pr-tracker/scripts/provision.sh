#!/bin/sh
# provision.sh ROOT NAME BINARY CACHE [wait]
# Puts the plugin's binary in place: the pinned release if there is one, else a build from source.
root=$1 name=$2 binary=$3 cache=$4 when_busy=${5-}
job=$binary.install
pins=$root/release.lock

# A lock only saves work: each worker has its own scratch folder and ends with one rename. So a
# lock whose owner is gone, never wrote its id, or is an hour old can simply be taken.
is_held() {
  [ -s "$1" ] || sleep 1
  owner=$(cat "$1") && kill -0 "$owner" && [ -z "$(find "$1" -mmin +60)" ]
} 2>/dev/null

take_lock() {
  (set -C && echo $$ >"$1") || { ! is_held "$1" && echo $$ >"$1"; }
} 2>/dev/null

# Waits one minute before the second attempt, then twice as long each time, up to about four hours.
fail() {
  failures=0
  [ ! -f "$job/failed" ] || read -r _ failures _ <"$job/failed"
  [ "${failures:-0}" -lt 8 ] || failures=8
  echo "$(($(date +%s) + (60 << failures))) $((failures + 1)) $1" >"$scratch/failed"
  mv -f "$scratch/failed" "$job/failed"
  exit 1
}

place() {
  chmod +x "$1"
  { version=$("$1" --version) && [ -n "$version" ]; } || fail "the binary does not run on this machine (see $job/log)"
  # Otherwise a power cut soon after could leave the name with only a part of the file.
  sync "$1"
  mv -f "$1" "$binary$exe" || fail "it could not be moved to $binary"
  rm -rf "$job"
  exit 0
}

download() {
  target=$(awk -v pattern="^$cpu-.*$system" '$1 ~ pattern { print $1; exit }' "$pins")
  no_download="no release is pinned for $cpu $system"
  [ -n "$target" ] || return
  url=$(pin url)/$name-$target.tar.gz
  echo downloading >"$job/step"
  no_download="$url could not be downloaded"
  if command -v curl; then
    curl --fail --silent --show-error --location --connect-timeout 10 --max-time 600 --output archive "$url" || return
  else
    wget -T 30 -t 1 -O archive "$url" || return
  fi
  digest=$(sha256sum <archive || shasum -a 256 <archive) || fail "neither sha256sum nor shasum is installed"
  [ "${digest%% *}" = "$(pin "$target")" ] || fail "$url does not have its pinned sha256, so nothing was installed"
  tar -xzf archive || fail "$url could not be unpacked"
  place "$(find "$scratch" -type f -name "$name$exe")"
}

pin() {
  awk -v key="$1" '{ sub(/\r$/, "") } $1 == key { print $2 }' "$pins"
}

exe=''
case $(uname -s) in
  Linux) system=linux ;;
  Darwin) system=darwin ;;
  MINGW* | MSYS* | CYGWIN*) system=windows exe=.exe ;;
  *) system=$(uname -s) ;;
esac
case $(uname -m) in
  arm64) cpu=aarch64 ;;
  amd64) cpu=x86_64 ;;
  *) cpu=$(uname -m) ;;
esac

until take_lock "$job/lock"; do
  { [ "$when_busy" = wait ] && [ -d "$job" ]; } || exit 0
  sleep 1
done
find "$job" -name 'scratch-*' -prune -mmin +60 -exec rm -rf {} +
scratch=$job/scratch-$$
trap 'rm -rf "$scratch" "$job/lock" "$job/step"' EXIT
trap 'exit 1' HUP INT TERM
[ ! -x "$binary" ] || exit 0
mkdir "$scratch" && cd "$scratch" || exit 1
exec >"$job/log" 2>&1
download
# shellcheck source-path=SCRIPTDIR/..
. "$root/scripts/build.sh"
build
