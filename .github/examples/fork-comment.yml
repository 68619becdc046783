# Posts the comment for pull requests whose own run may not: those of forks and of Dependabot.
# Copy to .github/workflows/ on the default branch, beside the workflow named below.
name: BehaviorDiff comment

on: # zizmor: ignore[dangerous-triggers] It checks out and runs nothing of the pull request's.
  workflow_run:
    workflows: [BehaviorDiff]
    types: [completed]

permissions: {}

jobs:
  comment:
    # A regression can fail the first run, so this does not ask for its success.
    if: github.event.workflow_run.event == 'pull_request'
    runs-on: ubuntu-latest
    timeout-minutes: 10
    permissions:
      actions: read
      pull-requests: write
    steps:
      - uses: behaviordiff/behaviordiff@v1
