# .gitlab-ci.yml: reviews the plan of every merge request, reads approvals, and applies after the merge.
# Turn on "Pipelines must succeed". A comment starts no job on GitLab, so after approving, run `gate` again.
# Set GITLAB_TOKEN, masked and not protected, to a token with the `api` scope and the Reporter role: a project access
# token, or on gitlab.com's free plan, which has none, the personal token of an account made for the purpose.
# Set PLANGATE_RECEIPT_KEY in the same way, to the output of `openssl rand -hex 32`.
default:
  image: YOUR-REGISTRY/terraform-and-plangate # any image with terraform or tofu, plangate, git, curl and jq

plan:
  stage: build
  rules:
    - if: $CI_PIPELINE_SOURCE == "merge_request_event"
  interruptible: true # a new push cancels the older pipeline
  variables:
    GIT_DEPTH: 0 # the merge and --since need the history
  script:
    # The policy is the target branch's as it is now. At the base of the diff, an old branch would find an old policy.
    - git fetch --quiet origin "refs/heads/$CI_MERGE_REQUEST_TARGET_BRANCH_NAME"
    - target=$(git rev-parse FETCH_HEAD)
    # GitLab checks out the branch. Unmerged, one that is behind plans to destroy whatever was merged since.
    - git -c user.name=gate -c user.email=gate@localhost merge --quiet --no-edit "$target"
    - terraform init -input=false
    - terraform plan -input=false -out=tfplan
    - rm -f report.json
    # Whatever the verdict, it is for `gate` to post and to enforce, once it has read the approvals.
    - |
      plangate check tfplan --name production --since "$target" --policy-ref "$target" \
        --receipt receipt.json --output json=report.json || test -s report.json
  # Guests can download artifacts. These are redacted; never add the plan itself.
  artifacts:
    when: always
    paths: [report.json, receipt.json]

# Short, and safe to run again: it works from the stored report, and runs none of the merge request's code.
gate:
  stage: test
  rules:
    - if: $CI_PIPELINE_SOURCE == "merge_request_event"
  resource_group: gate-$CI_MERGE_REQUEST_IID
  interruptible: true
  script:
    - git fetch --quiet origin "refs/heads/$CI_MERGE_REQUEST_TARGET_BRANCH_NAME"
    - plangate approvals report.json --policy-ref FETCH_HEAD --out approvals.json
    - plangate comment report.json --approvals approvals.json
    - |
      plangate report report.json --approvals approvals.json --output junit=junit.xml \
        --output gitlab-terraform=counts.json --output gitlab-codequality=quality.json
  artifacts:
    when: always
    reports:
      terraform: counts.json
      codequality: quality.json
      junit: junit.xml

# Applies only if a fresh plan means what was reviewed, and all that blocked it is still approved.
apply:
  stage: deploy
  rules:
    - if: $CI_PIPELINE_SOURCE == "push" && $CI_COMMIT_BRANCH == $CI_DEFAULT_BRANCH
  resource_group: apply
  environment: production
  variables:
    GIT_DEPTH: 0 # for the policy as it was before the merge
  script:
    - |
      get() {
        # curl takes this header along to no other host when an artifact's address redirects.
        curl --silent --show-error --fail --location --header "authorization: Bearer $GITLAB_TOKEN" \
          "$CI_API_V4_URL/projects/$CI_PROJECT_ID/$1"
      }
    - |
      merged='map(select(.state == "merged" and .target_branch == env.CI_COMMIT_BRANCH))[0].iid // empty'
      number=$(get "repository/commits/$CI_COMMIT_SHA/merge_requests" | jq "$merged")
      : "${number:?this commit came from no merge request, so nothing was reviewed}"
      pipeline=$(get "merge_requests/$number" | jq .head_pipeline.id)
      job=$(get "pipelines/$pipeline/jobs?per_page=100" | jq 'map(select(.name == "plan"))[0].id')
      for file in report.json receipt.json; do get "jobs/$job/artifacts/$file" > "$file"; done
    - terraform init -input=false
    - terraform plan -input=false -out=tfplan
    - plangate approvals report.json --number "$number" --policy-ref "$CI_COMMIT_BEFORE_SHA" --out approvals.json
    - plangate apply tfplan --name production --receipt receipt.json --approvals approvals.json --replanned

# The Code Quality widget shows nothing until the target branch has a report to compare with.
quality-baseline:
  rules:
    - if: $CI_COMMIT_BRANCH == $CI_DEFAULT_BRANCH
  variables:
    GIT_STRATEGY: none
  script:
    - echo '[]' > quality.json
  artifacts:
    reports:
      codequality: quality.json
