# bitbucket-pipelines.yml: reviews the plan of every pull request on Bitbucket Cloud, comments, and reads approvals.
# Add the merge check for successful builds to the main branch, and have it prevent the merge.
# A comment starts no pipeline on Bitbucket, so after approving, choose "Rerun failed steps". That runs only `gate`.
# Set the secured variable BITBUCKET_TOKEN to a repository access token that may read the repository and its pull
# requests, and PLANGATE_RECEIPT_KEY to the output of `openssl rand -hex 32`.
image: YOUR-REGISTRY/terraform-and-plangate # any image with terraform or tofu, git and plangate

clone:
  depth: full # --since needs the history

pipelines:
  pull-requests:
    "**":
      - step:
          name: plan
          script:
            # Bitbucket has merged the target branch into the checkout. The policy is the target branch's own.
            - git fetch --quiet origin "refs/heads/$BITBUCKET_PR_DESTINATION_BRANCH"
            - target=$(git rev-parse FETCH_HEAD)
            # Sign in to your cloud here, with a role that can only read.
            - terraform init -input=false
            - terraform plan -input=false -out=tfplan
            - rm -f report.json
            # Whatever the verdict, it is for `gate` to post and to enforce, once it has read the approvals.
            - |
              plangate check tfplan --name production --since "$target" --policy-ref "$target" \
                --receipt receipt.json --output json=report.json || test -s report.json
          # These are redacted; never add the plan itself.
          artifacts: [report.json, receipt.json]

      # Short, and safe to run again: it works from the stored report, and runs none of the pull request's code.
      - step:
          name: gate
          script:
            - git fetch --quiet origin "refs/heads/$BITBUCKET_PR_DESTINATION_BRANCH"
            - plangate approvals report.json --policy-ref FETCH_HEAD --out approvals.json
            - plangate comment report.json --approvals approvals.json --status
            - plangate report report.json --approvals approvals.json
