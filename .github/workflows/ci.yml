name: CI
on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

jobs:
  linux:
    runs-on: ubuntu-latest
    timeout-minutes: 40
    steps:
      - uses: actions/checkout@v6
      - name: Install actionlint
        run: |
          go install github.com/rhysd/actionlint/cmd/actionlint@v1.7.12
          echo "$(go env GOPATH)/bin" >>"$GITHUB_PATH"
      - run: .ci/run

  macos:
    runs-on: macos-latest
    timeout-minutes: 40
    steps:
      - uses: actions/checkout@v6
        with:
          fetch-depth: 0
      - run: brew list wget || brew install wget
      - run: cargo xtask test

  # The end-to-end tests need a Unix terminal and stand-in scripts.
  windows:
    runs-on: windows-latest
    timeout-minutes: 40
    defaults:
      run:
        shell: bash
    steps:
      - uses: actions/checkout@v6
      - run: cargo test --locked --workspace --lib --exclude harness
      - run: cargo xtask build
      - name: Start each plugin through its launcher
        run: |
          for lock in plugins/*/release.lock; do
            root=${lock%/*}
            echo '{"hook_event_name": "SessionStart"}' | CLAUDE_PLUGIN_ROOT=$root sh "$root/scripts/hook.sh" | grep ' is on: '
          done
      - name: Start a launcher as Claude Code does, with no sh on PATH
        shell: cmd
        run: |
          set "PATH=%SystemRoot%\System32;%ProgramFiles%\Git\cmd"
          plugins\crunch\bin\crunch.cmd --version
