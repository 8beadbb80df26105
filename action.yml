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
  approvals:
    description: >-
      Whether to read approvals and set the commit status `plangate`, which then carries the verdict in place of the
      step. On `issue_comment` the action does so from the stored report, and takes no plan.
    default: "false"
  key:
    description: Tells this job's comment from those of other jobs on the same pull request.
    default: review
  token:
    description: >-
      The token that posts the comment. It needs `pull-requests` write permission, and with `approvals` also `statuses`
      write and `actions` read.
    default: ${{ github.token }}
  release-url:
    description: Where the files of a plangate release lie, such as a mirror. By default, the release of this action.
    default: ""

outputs:
  verdict:
    description: pass, review, block or error.
    value: ${{ steps.approvals.outputs.verdict || steps.gate.outputs.verdict }}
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
      env:
        GATE_RELEASE_URL: ${{ inputs.release-url }}
        GATE_ACTION_REPOSITORY: ${{ github.action_repository }}
        GATE_ACTION_REF: ${{ github.action_ref }}
      run: |
        if command -v plangate > /dev/null; then exit 0; fi
        # From the action's own folder, so that the pull request's cargo settings play no part.
        cd "$GITHUB_ACTION_PATH"
        release=$GATE_RELEASE_URL
        if [ -z "$release" ] && [ -n "$GATE_ACTION_REPOSITORY" ]; then
          tag=v$(sed -n '/^version = /{s/.*"\(.*\)".*/\1/p;q;}' Cargo.toml)
          own=$GITHUB_SERVER_URL/$GATE_ACTION_REPOSITORY/releases/download/$tag
          # On a branch, or on a commit after the release, these scripts may be newer than the release's binary.
          if [ "$GATE_ACTION_REF" = "$tag" ] || [ "$GATE_ACTION_REF" = "$(curl --silent --location "$own/COMMIT")" ]; then
            release=$own
          fi
        fi
        no_binary=4
        status=$no_binary
        if [ -n "$release" ]; then
          status=0
          bash examples/ci/install.sh "$release" "$RUNNER_TEMP/plangate/bin" || status=$?
        fi
        if [ "$status" = "$no_binary" ]; then
          cargo install --locked --path . --root "$RUNNER_TEMP/plangate"
        elif [ "$status" != 0 ]; then
          exit "$status"
        fi
        echo "$RUNNER_TEMP/plangate/bin" >> "$GITHUB_PATH"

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
        GATE_APPROVALS: ${{ inputs.approvals }}
        GATE_KEY: ${{ inputs.key }}
        GATE_TOKEN: ${{ inputs.token }}
      run: |
        # The engine and its providers run under `check`, and have no need of the token.
        token=$GATE_TOKEN
        unset GATE_TOKEN
        out=$(mktemp -d "$RUNNER_TEMP/plangate.XXXXXX")
        arguments=(--fail-on "$GATE_FAIL_ON" --github-output)
        if [ "$GATE_APPROVALS" != true ]; then arguments+=(--github-summary); fi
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
        echo "report=$out/report.json" >> "$GITHUB_OUTPUT"
        if [ "$GATE_APPROVALS" = true ]; then
          echo "policy-ref=$policy_ref" >> "$GITHUB_OUTPUT"
          echo "artifact=plangate-${GATE_KEY//[^A-Za-z0-9._-]/_}-$GATE_HEAD" >> "$GITHUB_OUTPUT"
          # Whether to refuse is decided with the approvals.
          exit $((status == 3 ? 0 : status))
        fi
        cat "$out/annotations"
        if [ "$GATE_COMMENT" = true ]; then
          # A fork's token cannot comment. The verdict alone decides the step.
          GITHUB_TOKEN=$token plangate comment "$out/report.json" --key="$GATE_KEY" ||
            echo "::warning title=plangate::The comment could not be posted; the review is in the job summary."
        fi
        exit "$status"

    - name: Store the report for the job that a comment starts
      if: ${{ !cancelled() && steps.gate.outputs.artifact != '' && github.event.pull_request.head.sha != '' }}
      uses: actions/upload-artifact@v4
      with:
        name: ${{ steps.gate.outputs.artifact }}
        path: ${{ steps.gate.outputs.report }}
        overwrite: true

    - name: Find the stored report
      id: stored
      if: inputs.approvals == 'true' && inputs.plan == '' && github.event_name == 'issue_comment'
      shell: bash
      working-directory: ${{ inputs.working-directory }}
      env:
        GATE_NUMBER: ${{ github.event.issue.number }}
        GATE_POLICY_REF: ${{ inputs.policy-ref }}
        GATE_KEY: ${{ inputs.key }}
        GATE_TOKEN: ${{ inputs.token }}
      run: |
        get() {
          curl --silent --show-error --fail --retry 3 --header @- "$GITHUB_API_URL/repos/$GITHUB_REPOSITORY/$1" \
            <<< "authorization: Bearer $GATE_TOKEN"
        }
        pull=$(get "pulls/$GATE_NUMBER")
        head=$(jq --raw-output .head.sha <<< "$pull")
        policy_ref=$GATE_POLICY_REF
        if [ "$policy_ref" = :target ]; then
          # A status belongs to a commit, so a second pull request into a branch with a lax policy must not set it.
          if [ "refs/heads/$(jq --raw-output .base.ref <<< "$pull")" != "$GITHUB_REF" ]; then
            echo "::notice title=plangate::For a pull request into another branch than the default, set policy-ref."
            exit 0
          fi
          policy_ref=$GITHUB_SHA
        fi
        if [ -n "$policy_ref" ] && ! git cat-file -e "$policy_ref^{commit}" 2> /dev/null; then
          git fetch --quiet --no-tags --depth=1 -- origin "$policy_ref"
          policy_ref=$(git rev-parse FETCH_HEAD)
        fi
        # Any run can give an artifact any name. Only a run on the head itself counts.
        artifact=plangate-${GATE_KEY//[^A-Za-z0-9._-]/_}-$head
        newest='map(select(.workflow_run.head_sha == $head and (.expired | not))) | max_by(.id).workflow_run.id // empty'
        run=$(get "actions/artifacts?name=$artifact&per_page=100" | jq --arg head "$head" ".artifacts | $newest")
        if [ -z "$run" ]; then
          echo "::error title=plangate::No report is stored for commit $head. Run the gate again."
          exit 1
        fi
        out=$(mktemp -d "$RUNNER_TEMP/plangate.XXXXXX")
        printf '%s\n' "run=$run" "artifact=$artifact" "folder=$out" "report=$out/report.json" \
          "policy-ref=$policy_ref" >> "$GITHUB_OUTPUT"

    - name: Download the stored report
      if: steps.stored.outputs.run != ''
      uses: actions/download-artifact@v4
      with:
        name: ${{ steps.stored.outputs.artifact }}
        path: ${{ steps.stored.outputs.folder }}
        run-id: ${{ steps.stored.outputs.run }}
        github-token: ${{ inputs.token }}

    - name: Read the approvals, comment and set the status
      id: approvals
      if: ${{ !cancelled() && steps.gate.outputs.artifact != '' || success() && steps.stored.outputs.run != '' }}
      shell: bash
      working-directory: ${{ inputs.working-directory }}
      env:
        GATE_REPORT: ${{ steps.gate.outputs.report || steps.stored.outputs.report }}
        GATE_POLICY_COMMIT: ${{ steps.gate.outputs.policy-ref || steps.stored.outputs.policy-ref }}
        GATE_QUEUE_REF: ${{ github.event.merge_group.head_ref }}
        GATE_FAIL_ON: ${{ inputs.fail-on }}
        GATE_ARGUMENTS: ${{ inputs.arguments }}
        GATE_KEY: ${{ inputs.key }}
        GITHUB_TOKEN: ${{ inputs.token }}
      run: |
        out=$(mktemp -d "$RUNNER_TEMP/plangate.XXXXXX")
        reading=(--out "$out/approvals.json" ${GATE_POLICY_COMMIT:+--policy-ref "$GATE_POLICY_COMMIT"})
        # The approvers must come from the policy that `check` used.
        while IFS= read -r line; do
          case $line in
            --policy=* | --chdir=*) reading+=("$line") ;;
            --policy | --chdir) IFS= read -r value && reading+=("$line=$value") ;;
          esac
        done <<< "$GATE_ARGUMENTS"
        if [[ $GATE_QUEUE_REF =~ /pr-([0-9]+)-[0-9a-f]+$ ]]; then reading+=(--number "${BASH_REMATCH[1]}"); fi
        plangate approvals "$GATE_REPORT" "${reading[@]}"

        settled=("$GATE_REPORT" --approvals "$out/approvals.json" --fail-on "$GATE_FAIL_ON")
        status=0
        plangate report "${settled[@]}" --format github --github-summary --github-output || status=$?
        name=plangate
        if [ "$GATE_KEY" != review ]; then name+=/$GATE_KEY && settled+=(--key="$GATE_KEY"); fi

        if [ -n "$GATE_QUEUE_REF" ]; then
          # A merge queue waits for the status on a commit of its own.
          if [ "$status" = 0 ]; then state=success; else state=failure; fi
          curl --silent --show-error --fail --retry 3 --output /dev/null --header @- \
            --header 'content-type: application/json' \
            --data "$(jq --null-input --arg context "$name" --arg state "$state" '{$context, $state}')" \
            "$GITHUB_API_URL/repos/$GITHUB_REPOSITORY/statuses/$GITHUB_SHA" <<< "authorization: Bearer $GITHUB_TOKEN"
        elif plangate comment "${settled[@]}" --status; then
          # The status carries the refusal. A failed job would stay red after the approval.
          if [ "$status" = 3 ]; then status=0; fi
        else
          echo "::warning title=plangate::The comment or the status could not be set. On a fork, comment /plangate."
        fi
        exit "$status"
