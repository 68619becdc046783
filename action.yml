name: BehaviorDiff
description: Builds the base and the pull request of a web app, drives both in Chromium, and comments on what differs.
author: BehaviorDiff
branding:
  icon: eye
  color: purple

inputs:
  github_token:
    description: Fetches the commits and posts the comment. The build never gets it.
    default: ${{ github.token }}
  config:
    description: The config file, relative to working_directory. By default behaviordiff.config.yml, if there is one.
  fail_on:
    description: What fails the step. One of never, regression and change. By default the config's failOn.
  working_directory:
    description: The app's folder in the repository.
    default: .
  node_version:
    description: A version, range or alias of Node. By default from .nvmrc, .node-version or engines.node.
  base_url:
    description: A running deployment to use in place of building the base.
  pr_url:
    description: A running deployment to use in place of building the pull request.
  comment:
    description: When to comment. One of always, changes and never.
    default: always
  comment_key:
    description: Gives this step a comment and artifacts of its own. By default working_directory.
  pictures:
    description: "Whether the comment shows crops of the top changes. Needs the permission contents: write."
    default: "false"
  retention_days:
    description: How long the artifacts are kept. By default the repository's setting.
  shard:
    description: i/n compares the i-th of n parts of the pages, and merge joins the parts into one report.

outputs:
  verdict:
    description: regressed, changed, inconclusive or equivalent; error if the comparison could not run.
  regressions:
    description: How many findings are regressions.
  changes:
    description: How many findings are changes for a person to judge.
  improvements:
    description: How many findings are improvements.
  not_compared:
    description: How many entries the list of pages and flows that could not be compared has.
  coverage:
    description: The percentage of the changed lines that ran, rounded down. Empty if a side is a URL.
  report_path:
    description: The path of report.json within the workspace. The other files lie beside it.
  comment_url:
    description: The link to the comment, if one was written.
  artifact_url:
    description: The link to the first artifact, which is report.html if there is a report.

runs:
  using: docker
  # The release workflow replaces this with the published image.
  image: Dockerfile
