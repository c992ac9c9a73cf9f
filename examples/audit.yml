# Copy this to .github/workflows/audit.yml.
# Set the repository variable GSD_JOURNAL to what pipx should install, such as git+URL@COMMIT.
name: audit
on: pull_request
permissions:
  contents: read
jobs:
  audit:
    runs-on: ubuntu-latest
    env:
      BASE: origin/${{ github.base_ref }}
    steps:
      # Before the checkout, so that nothing of the pull request can take part.
      - run: pipx install "$GSD_JOURNAL"
        env:
          GSD_JOURNAL: ${{ vars.GSD_JOURNAL }}
      - uses: actions/checkout@v4
        with:
          ref: ${{ github.event.pull_request.head.sha }}
          fetch-depth: 0
          persist-credentials: false
      - run: gsd audit --base "$BASE" # add --signed once the trunk has .gsd/allowed_signers
      - if: ${{ !cancelled() }}
        run: gsd diff "$BASE...HEAD" --format md >> "$GITHUB_STEP_SUMMARY"
        env:
          GSD_JOURNAL_URL: local
