# .gitea/workflows/apply.yml: after a merge, plans again and applies only if that plan means what was reviewed,
# and all that blocked it is still approved. It takes the secrets that gate.yml names.
name: Apply
on:
  push:
    branches: [main]

jobs:
  apply:
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v4
        with:
          fetch-depth: 0 # for the policy as it was before the merge
      # Sign in to your cloud here.
      - run: terraform init -input=false && terraform plan -input=false -out=tfplan
      - name: Read the merged pull request's approvals again, and apply
        env:
          GITEA_TOKEN: ${{ secrets.PLANGATE_TOKEN }}
          PLANGATE_RECEIPT_KEY: ${{ secrets.PLANGATE_RECEIPT_KEY }}
          BEFORE: ${{ github.event.before }}
        run: |
          number=$(curl --silent --show-error --fail --header @- <<< "authorization: token $GITEA_TOKEN" \
            "$GITHUB_SERVER_URL/api/v1/repos/$GITHUB_REPOSITORY/commits/$GITHUB_SHA/pull" | jq .number)
          out=$(mktemp -d)
          git fetch --quiet origin "refs/plangate/${number:?this commit came from no pull request}"
          git archive FETCH_HEAD | tar -x -C "$out"
          plangate approvals "$out/report.json" --number "$number" --policy-ref "$BEFORE" --out "$out/approvals.json"
          unset GITEA_TOKEN
          plangate apply tfplan --name production --replanned \
            --receipt "$out/receipt.json" --approvals "$out/approvals.json"
