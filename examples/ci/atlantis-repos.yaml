# Server-side repos.yaml, so that a pull request can change neither the workflow nor the policy.
# The server needs plangate on PATH and the policy in /etc/atlantis/plangate.toml.
repos:
  - id: /.*/
    workflow: gated

workflows:
  gated:
    plan:
      steps:
        - init
        - plan
        - show
        # Atlantis puts the output in its own comment, and a block fails the plan.
        - run: plangate check "$SHOWFILE" --name "$REPO_REL_DIR" --policy /etc/atlantis/plangate.toml
    apply:
      steps:
        # A plan that was refused can still be on disk, so ask again.
        - run: plangate check "$SHOWFILE" --name "$REPO_REL_DIR" --policy /etc/atlantis/plangate.toml
        - apply
