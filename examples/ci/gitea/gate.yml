# .gitea/workflows/gate.yml: reviews the plan of every pull request, reads approvals, and keeps a receipt for
# apply.yml. Require the status `plangate` in the branch's protection, not one of these jobs.
# The runner needs terraform or tofu, plangate, git, curl and jq.
# Set the secret PLANGATE_RECEIPT_KEY to the output of `openssl rand -hex 32`. Set the secret PLANGATE_TOKEN to a token
# with the scopes write:issue, write:repository, read:organization and read:user, of an account made for the purpose.
# That account needs write access, and must be in each team that the policy names, or Gitea will not list the team.
name: Gate
on:
  pull_request:
    branches: [main] # a review under another branch's policy must not leave a receipt for apply.yml
  issue_comment: # an approval is given, edited or withdrawn
    types: [created, edited, deleted]

jobs:
  plan:
    if: github.event_name == 'pull_request'
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v4
        with:
          fetch-depth: 0 # the merge and --since need the history
      # Sign in to your cloud here, with a role that can only read.
      - name: Review the plan, and store the report and the receipt under refs/plangate/NUMBER
        env:
          NUMBER: ${{ github.event.pull_request.number }}
          PLANGATE_RECEIPT_KEY: ${{ secrets.PLANGATE_RECEIPT_KEY }}
        run: |
          identity=(-c user.name=gate -c user.email=gate@localhost)
          git fetch --quiet origin refs/heads/main
          target=$(git rev-parse FETCH_HEAD)
          # Gitea checks out the branch. Unmerged, one that is behind plans to destroy whatever was merged since.
          git "${identity[@]}" merge --quiet --no-edit "$target"
          terraform init -input=false
          terraform plan -input=false -out=tfplan
          out=$(mktemp -d)
          # Whatever the verdict, it is for the next job to post, once it has read the approvals.
          plangate check tfplan --name production --since "$target" --policy-ref "$target" \
            --receipt "$out/receipt.json" --output "json=$out/report.json" || test -s "$out/report.json"
          # Both are redacted, and whoever may read the repository may read them.
          tree=$(for file in receipt.json report.json; do
            printf '100644 blob %s\t%s\n' "$(git hash-object -w "$out/$file")" "$file"
          done | git mktree)
          git push --quiet --force origin "$(git "${identity[@]}" commit-tree -m Review "$tree"):refs/plangate/$NUMBER"

  # This job reads the stored report under the policy on main. Never check out the pull request in it.
  approvals:
    needs: plan
    if: >-
      always() && (needs.plan.result == 'success' ||
      github.event.issue.pull_request && !startsWith(github.event.comment.body, '<!-- plangate:') &&
      (contains(github.event.comment.body, '/plangate') || contains(github.event.changes.body.from, '/plangate')))
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v4
        with:
          ref: main
      - name: Read the approvals, comment and set the status
        env:
          NUMBER: ${{ github.event.pull_request.number || github.event.issue.number }}
          GITEA_TOKEN: ${{ secrets.PLANGATE_TOKEN }}
        run: |
          out=$(mktemp -d)
          git fetch --quiet origin "refs/plangate/$NUMBER"
          git show FETCH_HEAD:report.json > "$out/report.json"
          plangate approvals "$out/report.json" --policy-ref HEAD --out "$out/approvals.json"
          plangate comment "$out/report.json" --approvals "$out/approvals.json" --status
