name: plangate
description: Review Terraform and OpenTofu plans, and say on the pull request what they destroy and why.
branding:
  icon: shield
  color: purple

inputs:
  plan:
    description: Saved plans, JSON plans or folders of plans, one per line. Leave it out to only install plangate.
    default: ""
  working-directory:
    description: Where to run plangate, usually the root module.
    default: .
  fail-on:
    description: The verdict that fails the step (block, review or never).
    default: block
  policy-ref:
    description: >-
      The commit to read plangate.toml from, so that a pull request cannot loosen its own gate. `:target` is the branch
      that the pull request or the merge queue merges into. An empty string reads the checkout.
    default: ":target"
  arguments:
    description: More arguments for `plangate check`, one per line, such as --expect=3. No shell reads them.
    default: ""
  comment:
    description: Whether to comment on the pull request.
    default: ${{ github.event.pull_request.number > 0 }}
  key:
    description: Tells this job's comment from those of other jobs on the same pull request.
    default: review
  token:
    description: The token that posts the comment. It needs `pull-requests` write permission.
    default: ${{ github.token }}

outputs:
  verdict:
    description: pass, review, block or error.
    value: ${{ steps.gate.outputs.verdict }}
  has-changes:
    description: Whether there is anything to apply (true or false).
    value: ${{ steps.gate.outputs.has-changes }}
  create:
    description: The number of objects to create.
    value: ${{ steps.gate.outputs.create }}
  update:
    description: The number of objects to update in place.
    value: ${{ steps.gate.outputs.update }}
  replace:
    description: The number of objects to replace.
    value: ${{ steps.gate.outputs.replace }}
  delete:
    description: The number of objects to delete.
    value: ${{ steps.gate.outputs.delete }}
  report:
    description: The path of the redacted JSON report.
    value: ${{ steps.gate.outputs.report }}

runs:
  using: composite
  steps:
    - name: Install plangate
      shell: bash
      run: |
        if ! command -v plangate > /dev/null; then
          # From the action's own folder, so that the pull request's cargo settings play no part.
          cd "$GITHUB_ACTION_PATH"
          cargo install --locked --path . --root "$RUNNER_TEMP/plangate"
          echo "$RUNNER_TEMP/plangate/bin" >> "$GITHUB_PATH"
        fi

    - name: Review the plan
      id: gate
      if: inputs.plan != ''
      shell: bash
      working-directory: ${{ inputs.working-directory }}
      env:
        GATE_PLAN: ${{ inputs.plan }}
        GATE_FAIL_ON: ${{ inputs.fail-on }}
        GATE_POLICY_REF: ${{ inputs.policy-ref }}
        GATE_TARGET_BRANCH: ${{ github.event.pull_request.base.ref || github.event.merge_group.base_ref }}
        GATE_HEAD: ${{ github.event.pull_request.head.sha }}
        GATE_ARGUMENTS: ${{ inputs.arguments }}
        GATE_COMMENT: ${{ inputs.comment }}
        GATE_KEY: ${{ inputs.key }}
        GATE_TOKEN: ${{ inputs.token }}
      run: |
        # The engine and its providers run under `check`, and have no need of the token.
        token=$GATE_TOKEN
        unset GATE_TOKEN
        out=$(mktemp -d "$RUNNER_TEMP/plangate.XXXXXX")
        arguments=(--fail-on "$GATE_FAIL_ON" --github-summary --github-output)
        arguments+=(--output "json=$out/report.json" --output "github=$out/annotations")
        fetch() {
          # A depth would cut the history of a full clone, which --since reads.
          if [ "$(git rev-parse --is-shallow-repository)" = true ]; then set -- --depth=1 "$@"; fi
          git fetch --quiet --no-tags "$@"
        }
        target_commit() {
          # The event's base.sha can be hours older than the commit that the pull request was merged into.
          read -r first second <<< "$(git cat-file commit HEAD | sed -n '/^$/q; s/^parent //p' | xargs)"
          if [ -n "$second" ] && [ "$second" = "$GATE_HEAD" ]; then
            echo "$first"
          else
            fetch -- origin "refs/heads/${GATE_TARGET_BRANCH#refs/heads/}" && git rev-parse FETCH_HEAD
          fi
        }
        policy_ref=$GATE_POLICY_REF
        if [ "$policy_ref" = :target ]; then
          policy_ref=${GATE_TARGET_BRANCH:+$(target_commit)}
        fi
        if [ -n "$policy_ref" ]; then
          git cat-file -e "$policy_ref^{commit}" 2> /dev/null || fetch -- origin "$policy_ref"
          arguments+=(--policy-ref "$policy_ref")
        fi
        while IFS= read -r line; do
          if [ -n "$line" ]; then arguments+=("$line"); fi
        done <<< "$GATE_ARGUMENTS"$'\n--\n'"$GATE_PLAN"

        status=0
        plangate check "${arguments[@]}" || status=$?
        if [ ! -s "$out/report.json" ]; then
          echo "verdict=error" >> "$GITHUB_OUTPUT"
          exit 1
        fi
        cat "$out/annotations"
        echo "report=$out/report.json" >> "$GITHUB_OUTPUT"
        if [ "$GATE_COMMENT" = true ]; then
          # A fork's token cannot comment. The verdict alone decides the step.
          GITHUB_TOKEN=$token plangate comment "$out/report.json" --key="$GATE_KEY" ||
            echo "::warning title=plangate::The comment could not be posted; the review is in the job summary."
        fi
        exit "$status"
