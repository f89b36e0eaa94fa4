#!/bin/sh
# provision.sh ROOT NAME BINARY CACHE [wait]
# Puts the plugin's binary in place: the pinned release if there is one, else a build from source.
root=$1 name=$2 binary=$3 cache=$4 when_busy=${5-}
job=$binary.install
pins=$root/release.lock

# The lock only saves work: each worker has its own scratch folder and ends with one rename. So a
# lock whose owner is gone, never wrote its id, or is an hour old can simply be taken.
is_busy() {
  [ -s "$job/lock" ] || sleep 1
  owner=$(cat "$job/lock") && kill -0 "$owner" && [ -z "$(find "$job/lock" -mmin +60)" ]
} 2>/dev/null

take_lock() {
  (set -C && echo $$ >"$job/lock") 2>/dev/null && return
  while is_busy; do
    [ "$when_busy" = wait ] || exit 0
    sleep 1
  done
  echo $$ 2>/dev/null >"$job/lock" || exit 0
}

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

build() {
  # A git marketplace copies a plugin to <plugins>/cache/<marketplace>/<name>/<version>, and its
  # own clone may since have moved on to another version.
  for sources in "$root/../.." "$root/../../../../marketplaces/$(basename "${root%/*/*}")" ''; do
    [ -n "$sources" ] || fail "$no_download, and the sources of this version are gone: update the plugin"
    [ -f "$sources/Cargo.lock" ] && cmp -s "$pins" "$sources/plugins/$name/release.lock" && break
  done
  PATH=$PATH:${CARGO_HOME:-$HOME/.cargo}/bin
  command -v cargo || fail "$no_download, and building it needs Rust (https://rustup.rs)"
  echo "building from source" >"$job/step"
  cd "$sources" || fail "$sources cannot be entered"
  # One build folder and the whole workspace's features, so that the libraries are compiled once.
  build_folder=$cache/target
  [ ! -w . ] || build_folder=target
  nice cargo build --release --locked --workspace --bin "$name" --message-format json-render-diagnostics \
    --target-dir "${CARGO_TARGET_DIR:-$build_folder}" >"$scratch/built" || fail "the build failed (see $job/log)"
  cp "$(sed -n 's/.*"executable":"\([^"]*\)".*/\1/p' "$scratch/built")" "$scratch/$name$exe"
  place "$scratch/$name$exe"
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

take_lock
find "$job" -name 'scratch-*' -prune -mmin +60 -exec rm -rf {} +
scratch=$job/scratch-$$
trap 'rm -rf "$scratch" "$job/lock" "$job/step"' EXIT
trap 'exit 1' HUP INT TERM
[ ! -x "$binary" ] || exit 0
mkdir "$scratch" && cd "$scratch" || exit 1
exec >"$job/log" 2>&1
download
build
