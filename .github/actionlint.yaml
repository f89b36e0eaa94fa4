paths:
  # cargo-dist writes this file. actionlint 1.7.12 does not know GitHub's `$/` paths yet.
  .github/workflows/release.yml:
    ignore:
      - 'reusable workflow call "\$/'
      - 'SC2086|SC2129'
