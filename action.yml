name: capdock
description: Check ClusterClasses and Clusters, and say what a change does to their machines.
inputs:
  command:
    description: plan, which takes seconds, or verify, which makes real clusters in Docker.
    default: plan
  files:
    description: The new manifests, as files or folders, one on each line.
    required: true
  from:
    description: The old manifests, in the same form.
    default: ""
  arguments:
    description: Further arguments, one on each line, such as --fail-on=replace.
    default: ""
outputs:
  summary:
    description: The path of the report in Markdown, which is also the job's summary.
    value: ${{ steps.capdock.outputs.summary }}
runs:
  using: composite
  steps:
    - uses: actions/setup-go@v7
      with:
        go-version-file: ${{ github.action_path }}/go.mod
        cache: false
    - shell: bash
      run: CGO_ENABLED=0 go -C "$GITHUB_ACTION_PATH" build -o "$RUNNER_TEMP/capdock" ./cmd/capdock
    - id: capdock
      shell: bash
      run: '"$GITHUB_ACTION_PATH/hack/action.sh" "$RUNNER_TEMP/capdock"'
      env:
        CAPDOCK_COMMAND: ${{ inputs.command }}
        CAPDOCK_FILES: ${{ inputs.files }}
        CAPDOCK_FROM: ${{ inputs.from }}
        CAPDOCK_ARGUMENTS: ${{ inputs.arguments }}
