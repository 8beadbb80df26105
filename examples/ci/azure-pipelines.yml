# azure-pipelines.yml: reviews the plan of every pull request in Azure Repos, comments, and reads approvals.
# Add it as a required build validation policy on the main branch. In the repository's security settings, allow the
# project's build service "Contribute to pull requests".
# A comment starts no job on Azure DevOps, so after approving, choose "Rerun failed jobs". That runs only `gate`.
# Set the secret variable PLANGATE_RECEIPT_KEY to the output of `openssl rand -hex 32`.
trigger: none

pool: YOUR-POOL # any agents with terraform or tofu, git and plangate

jobs:
  - job: plan
    steps:
      - checkout: self
        fetchDepth: 0 # --since needs the history
      # Sign in to your cloud here, with a role that can only read.
      - bash: |
          set -eu
          # A variable that is not set arrives as its own macro, which anyone could guess.
          [[ $PLANGATE_RECEIPT_KEY != \$* ]] || { echo "Set the variable PLANGATE_RECEIPT_KEY." >&2; exit 1; }
          terraform init -input=false
          terraform plan -input=false -out=tfplan
          # The checkout is a merge commit, whose first parent is the target branch.
          # Whatever the verdict, it is for `gate` to post and to enforce, once it has read the approvals.
          out=$BUILD_ARTIFACTSTAGINGDIRECTORY
          plangate check tfplan --name production --since HEAD^1 --policy-ref HEAD^1 \
            --receipt "$out/receipt.json" --output "json=$out/report.json" || test -s "$out/report.json"
        displayName: Plan and review
        env:
          PLANGATE_RECEIPT_KEY: $(PLANGATE_RECEIPT_KEY)
      # These are redacted; never add the plan itself.
      - publish: $(Build.ArtifactStagingDirectory)
        artifact: review

  # Short, and safe to run again: it works from the stored report, and runs none of the pull request's code.
  - job: gate
    dependsOn: plan
    steps:
      - checkout: self
        fetchDepth: 0 # for the target branch as it is now
      - download: current
        artifact: review
      - bash: |
          set -eu
          report=$PIPELINE_WORKSPACE/review/report.json
          out=$AGENT_TEMPDIRECTORY
          target=refs/remotes/origin/${SYSTEM_PULLREQUEST_TARGETBRANCH#refs/heads/}
          plangate approvals "$report" --policy-ref "$target" --out "$out/approvals.json"
          plangate comment "$report" --approvals "$out/approvals.json" --status
          plangate report "$report" --approvals "$out/approvals.json" --output "junit=$out/junit.xml"
        displayName: Read the approvals and comment
        env:
          SYSTEM_ACCESSTOKEN: $(System.AccessToken)
      - task: PublishTestResults@2
        condition: succeededOrFailed()
        inputs:
          testResultsFiles: $(Agent.TempDirectory)/junit.xml
