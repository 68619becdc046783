# Publishes the image, and tags a commit whose action.yml names it. The branch keeps `image: Dockerfile`.
name: Release

on:
  workflow_dispatch:
    inputs:
      version:
        description: Such as 1.2.0
        required: true

permissions: {}

concurrency:
  group: release

jobs:
  release:
    runs-on: ubuntu-latest
    timeout-minutes: 40
    permissions:
      contents: write
      packages: write
    env:
      VERSION: ${{ inputs.version }}
    steps:
      - uses: actions/checkout@v7
        with:
          persist-credentials: false
      - name: Check the version
        run: |
          [[ $VERSION =~ ^[0-9]+\.[0-9]+\.[0-9]+$ ]]
          grep --fixed-strings --line-regexp "version = \"$VERSION\"" pyproject.toml
      - run: python3 -m venv .venv && .venv/bin/pip install --editable '.[dev]'
      - run: scripts/check-image
      - name: Publish the image and the tags
        env:
          GH_TOKEN: ${{ github.token }}
        run: |
          image="ghcr.io/${GITHUB_REPOSITORY,,}"
          docker login ghcr.io --username "$GITHUB_ACTOR" --password-stdin <<<"$GH_TOKEN"
          docker tag behaviordiff "$image:$VERSION"
          docker push "$image:$VERSION"
          pinned=$(docker inspect --format '{{join .RepoDigests "\n"}}' "$image:$VERSION" | grep "^$image@")

          sed --in-place "s|^  image: Dockerfile$|  image: docker://$pinned|" action.yml
          git -c user.name='github-actions[bot]' -c user.email='github-actions[bot]@users.noreply.github.com' \
            commit --message "Release $VERSION" action.yml
          gh auth setup-git
          git push --atomic origin "HEAD:refs/tags/v$VERSION" "+HEAD:refs/tags/v${VERSION%%.*}"
          gh release create "v$VERSION" --generate-notes
