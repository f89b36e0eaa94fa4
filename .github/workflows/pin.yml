# Called by release.yml once the release exists. The default branch gets the tagged commit and its
# pins in one push, so nobody installs a version that cannot be downloaded.
name: Pin
on:
  workflow_call:
    inputs:
      plan:
        required: true
        type: string

jobs:
  pin:
    if: ${{ !fromJSON(inputs.plan).announcement_is_prerelease }}
    runs-on: ubuntu-latest
    permissions:
      contents: write
    env:
      GH_TOKEN: ${{ github.token }}
      TAG: ${{ fromJSON(inputs.plan).announcement_tag }}
    steps:
      - uses: actions/checkout@v6
        with:
          ref: ${{ github.event.repository.default_branch }}
          fetch-depth: 0
      - name: Commit the pins
        run: |
          git config user.name 'github-actions[bot]'
          git config user.email '41898282+github-actions[bot]@users.noreply.github.com'
          git merge --no-edit "$TAG"
          gh release download "$TAG" --pattern '*.tar.gz' --dir "$RUNNER_TEMP/archives"
          cargo xtask pin "$RUNNER_TEMP/archives" "$GITHUB_SERVER_URL/$GITHUB_REPOSITORY/releases/download/$TAG"
          git commit --all --message "Pin the binaries of $TAG"
          git push
