# Our own class goes through our own action.
name: templates
on:
  pull_request:
    paths: [templates/**, action.yml, hack/action.sh]
permissions:
  contents: read
jobs:
  plan:
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v7
      - uses: actions/checkout@v7
        with:
          ref: ${{ github.event.pull_request.base.sha }}
          path: .base
      - uses: ./
        with:
          files: |
            templates/clusterclass-quick-start.yaml
            templates/cluster-template-rollouts.yaml
          from: |
            .base/templates/clusterclass-quick-start.yaml
            .base/templates/cluster-template-rollouts.yaml
          arguments: --fail-on=replace,warning
