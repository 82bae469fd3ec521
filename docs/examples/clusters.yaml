name: clusters
on:
  pull_request:
    types: [opened, synchronize, reopened, labeled, unlabeled]
permissions:
  contents: read
  pull-requests: write
jobs:
  check:
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v7
      - uses: actions/checkout@v7
        with:
          ref: ${{ github.event.pull_request.base.sha }}
          path: .base

      - id: plan
        uses: capdock/capdock@v0.1.0
        with:
          files: clusters
          from: .base/clusters
          # A reviewer's label lets a pull request replace machines.
          arguments: ${{ !contains(github.event.pull_request.labels.*.name, 'replaces machines') && '--fail-on=replace' || '' }}
      - if: ${{ !cancelled() && steps.plan.outputs.summary && !github.event.pull_request.head.repo.fork }}
        run: gh pr comment "$NUMBER" --edit-last --create-if-none --body-file "$SUMMARY"
        env:
          GH_TOKEN: ${{ github.token }}
          NUMBER: ${{ github.event.pull_request.number }}
          SUMMARY: ${{ steps.plan.outputs.summary }}

      - uses: capdock/capdock@v0.1.0
        with:
          command: verify
          files: clusters
          from: .base/clusters
          arguments: --junit=junit.xml
      - if: ${{ failure() }}
        uses: actions/upload-artifact@v7
        with:
          name: capdock
          path: |
            junit.xml
            capdock-logs
