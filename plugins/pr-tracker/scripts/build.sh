# shellcheck shell=sh disable=SC2154
# Sourced by provision.sh. The workers of all plugins share one build, and take turns to run it.

# What protects the person's work comes first. crunch comes last, as its TLS takes the longest.
first='repo-guard blast-radius shell-undo'
last='crunch'

has_result() {
  [ -e "$work/done/$1" ] || [ -e "$work/failed/$1" ]
}

# Prints the plugins whose workers are alive, and still have no result.
waiting() {
  for file in "$work"/wanted/*; do
    has_result "${file##*/}" || ! kill -0 "$(cat "$file")" || echo "${file##*/}"
  done 2>/dev/null
}

next_group() {
  early='' middle='' late=''
  for plugin in $(waiting); do
    case " $first " in *" $plugin "*) early="$early $plugin" && continue ;; esac
    case " $last " in *" $plugin "*) late="$late $plugin" ;; *) middle="$middle $plugin" ;; esac
  done
  echo "${early:-${middle:-$late}}"
}

# Whoever has never used cargo keeps none of its downloads. Their settings, such as a proxy, apply.
use_own_cargo_home() {
  [ ! -d "$cargo_home/registry" ] || return 0
  export CARGO_HOME="$work/cargo"
  mkdir -p "$CARGO_HOME"
  for file in config config.toml; do
    [ ! -f "$cargo_home/$file" ] || cp "$cargo_home/$file" "$CARGO_HOME/"
  done
}

build_group() {
  group=$(next_group)
  [ -n "$group" ] || return 0
  set --
  for plugin in $group; do
    set -- "$@" --bin "$plugin"
  done
  # With the features of all plugins, each library is compiled once for every group.
  nice cargo build --profile from-source --locked --keep-going "$@" \
    --workspace --exclude xtask --exclude harness --exclude fuzz \
    --message-format json-render-diagnostics --target-dir "${CARGO_TARGET_DIR:-$work/target}" \
    >"$scratch/built" 2>>"$work/log"
  for plugin in $group; do
    built=$(sed -n "s/.*\"executable\":\"\\([^\"]*[/\\]$plugin$exe\\)\".*/\\1/p" "$scratch/built")
    { [ -n "$built" ] && cp "$built" "$scratch/copy" && mv "$scratch/copy" "$work/done/$plugin"; } ||
      : >"$work/failed/$plugin"
  done
}

# The last worker to leave removes the build, which is many times the size of its binaries.
leave_build() {
  cp "$work/done/$name" "$scratch/$name$exe"
  cat "$work/log"
  rm -f "$work/wanted/$name" "$work/done/$name" "$work/failed/$name"
  for file in "$work"/wanted/*; do
    ! kill -0 "$(cat "$file")" || return 0
  done 2>/dev/null
  rm -rf "$work"
}

build() {
  # A git marketplace copies a plugin to <plugins>/cache/<marketplace>/<name>/<version>, and its
  # own clone may since have moved on to another version.
  for sources in "$root/../.." "$root/../../../../marketplaces/$(basename "${root%/*/*}")" ''; do
    [ -n "$sources" ] || fail "$no_download, and the sources of this version are gone: update the plugin"
    [ -f "$sources/Cargo.lock" ] && cmp -s "$pins" "$sources/plugins/$name/release.lock" && break
  done
  cargo_home=${CARGO_HOME:-$HOME/.cargo}
  PATH=$PATH:$cargo_home/bin
  command -v cargo || fail "$no_download, and building it needs Rust (https://rustup.rs)"
  echo "building from source" >"$job/step"
  cd "$sources" || fail "$sources cannot be entered"

  work=$cache/build-$(pin version)
  mkdir -p "$work" || work=$scratch/build
  find "$cache" -maxdepth 1 -name 'build-*' ! -name "${work##*/}" -mtime +1 -exec rm -rf {} +
  rm -f "$work/failed/$name"
  until has_result "$name"; do
    mkdir -p "$work/wanted" "$work/done" "$work/failed" || fail "$work cannot be written"
    echo $$ >"$scratch/id" && mv "$scratch/id" "$work/wanted/$name"
    # The first pause lets the other plugins of a bundle join.
    sleep 1
    if ! has_result "$name" && take_lock "$work/lock"; then
      (use_own_cargo_home && build_group)
      rm -f "$work/lock"
    fi
  done
  leave_build
  [ -f "$scratch/$name$exe" ] || fail "the build failed (see $job/log)"
  place "$scratch/$name$exe"
}
