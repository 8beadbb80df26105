# Server-side repos.yaml, so that a pull request can change neither the workflow nor the policy.
# The server needs plangate on PATH and the policy in /etc/atlantis/plangate.toml.
# Atlantis cannot show the plan of a remote backend. Such a project fails here, since there is nothing to review.
repos:
  - id: /.*/
    workflow: gated

workflows:
  gated:
    plan:
      steps:
        - init
        - plan
        # The file lies in the checkout, so the pull request may have committed one of its own.
        - run: rm -f "$SHOWFILE"
        - show
        # Atlantis puts the output in its own comment, and a block fails the plan.
        # The name tells apart the environments that share a folder, so that a waiver for one does not cover another.
        - run: |
            plangate check "$SHOWFILE" --policy /etc/atlantis/plangate.toml \
              --name "$REPO_REL_DIR/$WORKSPACE${PROJECT_NAME:+/$PROJECT_NAME}"
    apply:
      steps:
        # A plan that was refused can still be on disk, so ask again. A plan store restores only the saved plan.
        - init
        - run: rm -f "$SHOWFILE"
        - show
        - run: |
            plangate check "$SHOWFILE" --policy /etc/atlantis/plangate.toml \
              --name "$REPO_REL_DIR/$WORKSPACE${PROJECT_NAME:+/$PROJECT_NAME}"
        - apply
