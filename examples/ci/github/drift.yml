# .github/workflows/drift.yml: plans every root each night in four shards, and keeps one issue up to date.
name: Drift
on:
  schedule:
    - cron: "17 3 * * *"
  workflow_dispatch:

permissions:
  contents: read

concurrency: drift

jobs:
  scan:
    runs-on: ubuntu-latest
    strategy:
      fail-fast: false
      matrix:
        shard: [1, 2, 3, 4]
    steps:
      - uses: actions/checkout@v5
      - uses: hashicorp/setup-terraform@v3
        with:
          terraform_wrapper: false
      - uses: OWNER/plangate@v0.2.0
      # Sign in to your cloud here, with a role that can only read.
      - name: Plan this shard's roots
        env:
          SHARD: ${{ matrix.shard }}
        # Drift and failed roots are for the next job to judge. This one fails only if there is no report.
        run: plangate drift --run . --shard "$SHARD/4" --output "json=drift-$SHARD.json" || test -s "drift-$SHARD.json"
      - uses: actions/upload-artifact@v4
        with:
          name: drift-${{ matrix.shard }}
          path: drift-${{ matrix.shard }}.json

  issue:
    needs: scan
    if: ${{ !cancelled() }}
    runs-on: ubuntu-latest
    permissions:
      issues: write
    steps:
      - uses: OWNER/plangate@v0.2.0
      - uses: actions/download-artifact@v4
        with:
          pattern: drift-*
          merge-multiple: true
      - name: Open, update or close the issue
        env:
          GH_TOKEN: ${{ github.token }}
          GH_REPO: ${{ github.repository }}
        run: |
          status=0 # 0 clean, 2 drift, 1 a root failed or a shard is missing
          plangate report drift-*.json --output markdown=issue.md --github-summary || status=$?
          gh label create drift --force --description "Kept up to date by the Drift workflow"
          issue=$(gh issue list --label drift --app github-actions --json number --jq '.[0].number')
          if [ -n "$issue" ]; then
            gh issue edit "$issue" --body-file issue.md
            if [ "$status" = 0 ]; then gh issue close "$issue"; fi
          elif [ "$status" != 0 ]; then
            gh issue create --title "Infrastructure has drifted" --label drift --body-file issue.md
          fi
          [ "$status" != 1 ]
