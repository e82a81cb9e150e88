name: Release

on:
  release:
    types: [published]

permissions:
  contents: write

jobs:
  bundle:
    runs-on: ubuntu-latest
    timeout-minutes: 10
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      - uses: actions/setup-python@v6
        with:
          python-version: "3.11"
      - uses: actions/setup-node@v5
        with:
          node-version: "22"
      - name: Build the Claude Desktop bundle
        run: python scripts/bundle.py
      - name: Validate it
        run: |
          bash .ci/tools
          .tools/node_modules/.bin/mcpb unpack dist/dialectic.mcpb "$RUNNER_TEMP/bundle"
          .tools/node_modules/.bin/mcpb validate "$RUNNER_TEMP/bundle/manifest.json"
      - name: Attach it to the release
        env:
          GH_TOKEN: ${{ github.token }}
          TAG: ${{ github.event.release.tag_name }}
        run: gh release upload "$TAG" dist/dialectic.mcpb --clobber --repo "$GITHUB_REPOSITORY"
