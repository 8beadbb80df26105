# .gitlab-ci.yml: reviews the plan of every merge request.
# Set GITLAB_TOKEN, masked and not protected, to a project access token with the `api` scope and the Reporter role.
gate:
  image: YOUR-REGISTRY/terraform-and-plangate # any image with terraform or tofu, git and plangate
  rules:
    - if: $CI_PIPELINE_SOURCE == "merge_request_event"
  resource_group: gate-$CI_MERGE_REQUEST_IID
  variables:
    GIT_DEPTH: 0 # --since and --policy-ref read the merge base
  script:
    - terraform init -input=false
    - terraform plan -input=false -out=tfplan
    - |
      plangate check tfplan \
        --since "$CI_MERGE_REQUEST_DIFF_BASE_SHA" --policy-ref "$CI_MERGE_REQUEST_DIFF_BASE_SHA" \
        --output json=report.json --output junit=junit.xml \
        --output gitlab-terraform=counts.json --output gitlab-codequality=quality.json
  after_script:
    - plangate comment report.json
  # Guests can download artifacts. These are redacted; never add tfplan.
  artifacts:
    when: always
    reports:
      terraform: counts.json
      codequality: quality.json
      junit: junit.xml
