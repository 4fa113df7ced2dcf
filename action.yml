name: dynamolint
description: Find what torch.compile will trip over, and annotate the lines
inputs:
  args:
    description: Paths and flags for `dynamolint check`
    default: "."
runs:
  using: composite
  steps:
    - uses: actions/setup-python@v5
      id: python
      with:
        python-version: "3.13"
        update-environment: false
    - shell: bash
      env:
        PYTHON: ${{ steps.python.outputs.python-path }}
        ARGS: ${{ inputs.args }}
      run: |
        "$PYTHON" -m venv "$RUNNER_TEMP/dynamolint"
        PATH="$RUNNER_TEMP/dynamolint/bin:$RUNNER_TEMP/dynamolint/Scripts:$PATH"
        python -m pip install --quiet "$GITHUB_ACTION_PATH"
        mapfile -t arguments < <(xargs -n 1 <<< "$ARGS")
        dynamolint check --format github "${arguments[@]}"
