# Answers `/behaviordiff accept`, and posts the comment for forks. It works once it is on the default branch.
name: "BehaviorDiff review"

on: # zizmor: ignore[dangerous-triggers] It checks out and runs nothing of the pull request's.
  issue_comment:
    types: [created]
  workflow_run:
    workflows: ["BehaviorDiff"]
    types: [completed]

permissions: {}

jobs:
  review:
    if: >-
      github.event.workflow_run.event == 'pull_request' ||
      (github.event.issue.pull_request && contains(github.event.comment.body, '/behaviordiff'))
    runs-on: ubuntu-latest
    timeout-minutes: 15
    permissions:
      actions: write # reads the report, and runs the failed check again
      pull-requests: write
    steps:
      - uses: behaviordiff/behaviordiff@v1
