# azure-pipelines.yml: add it as a build validation policy on the main branch.
# The review appears on the run's Extensions and Tests tabs; plangate does not post to Azure Repos.
trigger: none

pool: YOUR-POOL # any agents with terraform or tofu, git and plangate

steps:
  - checkout: self
    fetchDepth: 0
  # Sign in to your cloud here, with a role that can only read.
  - bash: terraform init -input=false && terraform plan -input=false -out=tfplan
    displayName: Plan
  - bash: |
      # The checkout is a merge commit, whose first parent is the target branch.
      status=0
      plangate check tfplan --name production --since HEAD^1 --policy-ref HEAD^1 \
        --output "markdown=$AGENT_TEMPDIRECTORY/plangate.md" --output "junit=$AGENT_TEMPDIRECTORY/plangate.xml" || status=$?
      echo "##vso[task.uploadsummary]$AGENT_TEMPDIRECTORY/plangate.md"
      exit "$status"
    displayName: Review the plan
  - task: PublishTestResults@2
    condition: succeededOrFailed()
    inputs:
      testResultsFiles: $(Agent.TempDirectory)/plangate.xml
