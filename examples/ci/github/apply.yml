# .github/workflows/apply.yml: after a merge, plans again and applies only if that plan means what was reviewed,
# and all that blocked it is still approved.
name: Apply
on:
  push:
    branches: [main]

permissions:
  actions: read
  contents: read
  pull-requests: read

concurrency:
  group: apply
  queue: max # by default a newer run cancels the one that waits, and that merge would never be applied

jobs:
  apply:
    runs-on: ubuntu-latest
    environment: production
    steps:
      - uses: actions/checkout@v5
        with:
          fetch-depth: 0 # for the policy as it was before the merge
      - uses: hashicorp/setup-terraform@v3
        with:
          terraform_wrapper: false
      - uses: OWNER/plangate@v0.2.0
      # Sign in to your cloud here.
      - run: terraform init -input=false && terraform plan -input=false -out=tfplan
      - name: Fetch the merged pull request's receipt, and read its approvals again
        env:
          GH_TOKEN: ${{ github.token }} # with a `team:` among the approvers, the token that gate.yml uses
          PLANGATE_RECEIPT_KEY: ${{ secrets.PLANGATE_RECEIPT_KEY }}
          BEFORE: ${{ github.event.before }}
        run: |
          merged='map(select(.merged_at and .base.ref == env.GITHUB_REF_NAME))[0] // empty | "\(.number) \(.head.sha)"'
          read -r number head <<< "$(gh api "repos/$GITHUB_REPOSITORY/commits/$GITHUB_SHA/pulls" --jq "$merged")"
          : "${head:?this commit came from no pull request, so nothing was reviewed}"
          run=$(gh run list --workflow gate.yml --event pull_request --commit "$head" --status success \
            --json databaseId --jq '.[0].databaseId')
          gh run download "${run:?the gate never finished on that pull request}" --name receipt --dir "$RUNNER_TEMP"
          gh run download "$run" --name "plangate-review-$head" --dir "$RUNNER_TEMP"
          plangate approvals "$RUNNER_TEMP/report.json" --number "$number" --policy-ref "$BEFORE" \
            --out "$RUNNER_TEMP/approvals.json"
      - name: Apply
        env:
          PLANGATE_RECEIPT_KEY: ${{ secrets.PLANGATE_RECEIPT_KEY }}
        run: |
          plangate apply tfplan --name production --replanned \
            --receipt "$RUNNER_TEMP/receipt.json" --approvals "$RUNNER_TEMP/approvals.json"
