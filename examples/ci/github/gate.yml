# .github/workflows/gate.yml: reviews the plan of every pull request, reads approvals, and keeps a receipt for
# apply.yml. Require the status `plangate` in the branch's protection, not one of these jobs.
# Set the secret PLANGATE_RECEIPT_KEY to the output of `openssl rand -hex 32`. Whoever can edit this file in a pull
# request can use that key, so where that matters, require this workflow through a ruleset.
# Dependabot has secrets of its own: store the same key there. A fork gets no secrets, so apply.yml refuses its receipt;
# push a fork's commits to a branch of this repository, and merge that.
name: Gate
on:
  pull_request:
    branches: [main] # a review under another branch's policy must not leave a receipt for apply.yml
  merge_group: # a merge queue waits for required checks too
  issue_comment: # an approval is given, edited or withdrawn

permissions:
  actions: read
  contents: read
  pull-requests: write
  statuses: write

jobs:
  gate:
    if: github.event_name != 'issue_comment'
    # One job at a time on a pull request, so that a slow one does not overwrite the status that a newer one set.
    concurrency:
      group: gate-${{ github.event.pull_request.number || github.ref }}
      queue: max
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v5
        with:
          fetch-depth: 0 # --since needs the merge base
      - uses: hashicorp/setup-terraform@v3
        with:
          terraform_wrapper: false # the wrapper copies the plan, secrets included, into step outputs
      # Sign in to your cloud here, with a role that can only read.
      - run: terraform init -input=false && terraform plan -input=false -out=tfplan
      - uses: OWNER/plangate@v0.2.0
        env:
          PLANGATE_RECEIPT_KEY: ${{ secrets.PLANGATE_RECEIPT_KEY }}
        with:
          plan: tfplan
          approvals: true
          # Waivers and receipts know a plan by its name, so each environment needs its own.
          arguments: |
            --name=production
            --since=${{ github.event.merge_group.base_sha || 'HEAD^1' }}
            --receipt=receipt.json
      # The receipt holds no values. The plan does, and stays on the runner.
      - uses: actions/upload-artifact@v4
        with:
          name: receipt
          path: receipt.json

  # This job runs the default branch's workflow and reads the stored report. Never check out the pull request in it.
  approvals:
    if: >-
      github.event.issue.pull_request && !startsWith(github.event.comment.body, '<!-- plangate:') &&
      (contains(github.event.comment.body, '/plangate') || contains(github.event.changes.body.from, '/plangate'))
    concurrency:
      group: gate-${{ github.event.issue.number }}
      queue: max
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v5
      - uses: OWNER/plangate@v0.2.0
        with:
          approvals: true
          # With a `team:` among the approvers, give `token` here and above. The workflow's own cannot list a team.
