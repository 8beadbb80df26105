# .github/workflows/apply.yml: after a merge, plans again and applies only if that plan means what was reviewed.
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
      - uses: hashicorp/setup-terraform@v3
        with:
          terraform_wrapper: false
      - uses: OWNER/plangate@v0.1.0
      - name: Fetch the receipt from the merged pull request's gate
        env:
          GH_TOKEN: ${{ github.token }}
        run: |
          merged='map(select(.merged_at and .base.ref == env.GITHUB_REF_NAME))[0].head.sha // empty'
          head=$(gh api "repos/$GITHUB_REPOSITORY/commits/$GITHUB_SHA/pulls" --jq "$merged")
          : "${head:?this commit came from no pull request, so nothing was reviewed}"
          run=$(gh run list --workflow gate.yml --event pull_request --commit "$head" --status success \
            --json databaseId --jq '.[0].databaseId')
          gh run download "${run:?the gate never passed on that pull request}" --name receipt --dir "$RUNNER_TEMP"
      # Sign in to your cloud here.
      - run: terraform init -input=false && terraform plan -input=false -out=tfplan
      - run: plangate apply tfplan --name production --receipt "$RUNNER_TEMP/receipt.json" --replanned
        env:
          PLANGATE_RECEIPT_KEY: ${{ secrets.PLANGATE_RECEIPT_KEY }}
