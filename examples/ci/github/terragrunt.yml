# .github/workflows/terragrunt.yml: one comment for all the units under live/.
name: Gate
on:
  pull_request:
  merge_group: # a merge queue waits for required checks too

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
          status=0
          terragrunt run --all --non-interactive --out-dir "$(mktemp -d)" --json-out-dir "$plans" -- plan || status=$?
          # Counted after the run, which generates the units of stacks, and as a plan, which leaves out excluded units.
          units=$(terragrunt find --as=plan --json | jq 'map(select(.type == "unit")) | length')
          echo "units=$units" >> "$GITHUB_OUTPUT"
          exit "$status"
      # A unit that fails leaves no plan. --expect makes that an error in the comment, not a smaller review.
      - uses: OWNER/plangate@v0.2.0
        if: ${{ !cancelled() }}
        with:
          plan: ${{ steps.plan.outputs.plans }}
          arguments: --expect=${{ steps.plan.outputs.units }}
