# Splits the pages over three machines, and joins the results into one comment.
name: BehaviorDiff

on:
  pull_request:
  push:
    branches: [main]

permissions: {}

concurrency:
  group: behaviordiff-${{ github.event.pull_request.number || github.sha }}
  cancel-in-progress: true

jobs:
  compare:
    strategy:
      fail-fast: false
      matrix:
        shard: [1/3, 2/3, 3/3]
    runs-on: ubuntu-latest
    timeout-minutes: 30
    permissions:
      contents: read
      pull-requests: read # what was accepted
    steps:
      - uses: behaviordiff/behaviordiff@v1
        with:
          shard: ${{ matrix.shard }}

  merge:
    needs: compare
    # It runs after a failed shard too, to say what is missing.
    if: ${{ !cancelled() }}
    runs-on: ubuntu-latest
    timeout-minutes: 10
    permissions:
      actions: read
      pull-requests: write
    steps:
      - uses: behaviordiff/behaviordiff@v1
        with:
          shard: merge
