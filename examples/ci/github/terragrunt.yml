# .github/workflows/terragrunt.yml: one comment for all the units under live/.
name: Gate
on: pull_request

permissions:
  contents: read
  pull-requests: write

concurrency: gate-${{ github.ref }}

jobs:
  gate:
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v5
      - uses: jdx/mise-action@v3 # or any other way to put these two on PATH
        with:
          tool_versions: |
            opentofu latest
            terragrunt latest
      # Sign in to your cloud here, with a role that can only read.
      - name: Plan every unit
        id: plan
        working-directory: live
        run: |
          # A new folder, since Terragrunt does not clear the plans of an earlier run.
          plans=$(mktemp -d)
          echo "plans=$plans" >> "$GITHUB_OUTPUT"
          echo "units=$(terragrunt find --json | jq 'map(select(.type == "unit")) | length')" >> "$GITHUB_OUTPUT"
          terragrunt run --all --non-interactive --out-dir "$(mktemp -d)" --json-out-dir "$plans" -- plan
      # A unit that fails leaves no plan. --expect makes that an error in the comment, not a smaller review.
      - uses: OWNER/plangate@v0.1.0
        if: ${{ !cancelled() }}
        with:
          plan: ${{ steps.plan.outputs.plans }}
          arguments: --expect=${{ steps.plan.outputs.units }}
