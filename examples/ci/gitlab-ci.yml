# .gitlab-ci.yml: reviews the plan of every merge request.
# Set GITLAB_TOKEN, masked and not protected, to a token with the `api` scope and the Reporter role: a project access
# token, or on gitlab.com's free plan, which has none, the personal token of an account made for the purpose.
gate:
  image: YOUR-REGISTRY/terraform-and-plangate # any image with terraform or tofu, git and plangate
  rules:
    - if: $CI_PIPELINE_SOURCE == "merge_request_event"
  # A resource group runs its jobs in no set order, so a new push also cancels the older pipeline, whose note is stale.
  resource_group: gate-$CI_MERGE_REQUEST_IID
  interruptible: true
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
    - |
      plangate check tfplan --name production --since "$target" --policy-ref "$target" \
        --output json=report.json --output junit=junit.xml \
        --output gitlab-terraform=counts.json --output gitlab-codequality=quality.json
  after_script:
    - test "$CI_JOB_STATUS" != canceled || exit 0
    - plangate comment report.json
  # Guests can download artifacts. These are redacted; never add tfplan.
  artifacts:
    when: always
    reports:
      terraform: counts.json
      codequality: quality.json
      junit: junit.xml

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
