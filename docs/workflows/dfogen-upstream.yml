# Each weekday, takes upstream's head and opens or updates one pull request with the report.
# The job fails only when a person is needed.
# Copy this file to .github/workflows/, and turn on the repository's setting
# Actions > General > "Allow GitHub Actions to create and approve pull requests".
name: dfogen upstream

on:
  schedule:
    - cron: "17 5 * * 1-5"
  workflow_dispatch:

permissions:
  contents: write # to push the branch
  pull-requests: write

concurrency: dfogen-upstream

env:
  # Use "go tool dfogen" if the tool is in go.mod itself.
  DFOGEN: go tool -modfile=dfogen.mod dfogen
  BRANCH: dfogen/upgrade
  BOT: 41898282+github-actions[bot]@users.noreply.github.com

defaults:
  run:
    shell: bash

jobs:
  upgrade:
    runs-on: ubuntu-latest
    timeout-minutes: 30
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      - uses: actions/setup-go@v6
        with:
          go-version-file: go.mod
          cache: false
      # A cold replay compiles Arrow. A cache entry cannot be updated, so each run saves a new one.
      - id: cache
        uses: actions/cache/restore@v4
        with:
          path: |
            ~/.cache/go-build
            ~/go/pkg/mod
          key: dfogen-${{ runner.os }}-${{ github.run_id }}-${{ github.run_attempt }}
          restore-keys: dfogen-${{ runner.os }}-

      - name: Upgrade
        run: |
          report=$RUNNER_TEMP/report.md
          $DFOGEN upgrade --fix --report "$report" || touch "$RUNNER_TEMP/person-needed"
          test -f "$report" # There is none after an error, such as an unreachable upstream.
          git add --all
          if ! git diff --cached --quiet; then
            git -c user.name='github-actions[bot]' -c user.email="$BOT" commit --quiet --message 'Upgrade the DFO SDK'
            # A pull request made with the job's token does not run your other workflows by itself.
            if [ ! -e "$RUNNER_TEMP/person-needed" ] && ! go test ./...; then
              printf '\n**The tests fail after this upgrade.** The log of the job has their output.\n' >> "$report"
              touch "$RUNNER_TEMP/person-needed"
            fi
          fi
          cat "$report" >> "$GITHUB_STEP_SUMMARY"

      - name: Open or update the pull request
        env:
          GH_TOKEN: ${{ github.token }}
        run: |
          gh auth setup-git
          open=$(gh pr list --head "$BRANCH" --json number,isCrossRepository --jq 'map(select(.isCrossRepository | not))[0].number // empty')
          if [ -n "$open" ]; then
            git fetch --quiet --depth=1 origin "$BRANCH"
            if [ "$(git log -1 --format=%ce FETCH_HEAD)" != "$BOT" ]; then
              echo "Someone is at work on pull request $open, so it is left alone."
              exit
            fi
          fi
          if [ "$(git rev-parse HEAD)" = "$GITHUB_SHA" ]; then
            if [ -n "$open" ] && [ ! -e "$RUNNER_TEMP/person-needed" ]; then
              gh pr close "$open" --comment 'The SDK is up to date.' --delete-branch
            fi
            exit
          fi
          if [ -z "$open" ] || ! git diff --quiet HEAD FETCH_HEAD; then
            git push --force origin "HEAD:refs/heads/$BRANCH"
          fi
          if [ -n "$open" ]; then
            gh pr edit "$open" --body-file "$RUNNER_TEMP/report.md"
          else
            gh pr create --base "$GITHUB_REF_NAME" --head "$BRANCH" --title 'Upgrade the DFO SDK' --body-file "$RUNNER_TEMP/report.md"
          fi

      - name: Fail if a person is needed
        run: test ! -e "$RUNNER_TEMP/person-needed"

      - if: ${{ !cancelled() }}
        uses: actions/cache/save@v4
        with:
          path: |
            ~/.cache/go-build
            ~/go/pkg/mod
          key: ${{ steps.cache.outputs.cache-primary-key }}
