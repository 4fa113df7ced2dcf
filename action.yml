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
        # -P keeps the project's own modules from standing in for Python's.
        "$PYTHON" -P -m venv "$RUNNER_TEMP/dynamolint"
        programs="$RUNNER_TEMP/dynamolint/bin"
        [ -d "$programs" ] || programs="$RUNNER_TEMP/dynamolint/Scripts"
        "$programs/python" -P -m pip install --quiet "$GITHUB_ACTION_PATH"
        # xargs reads quotes and expands nothing. The rest must suit macOS's bash 3.2, where an
        # empty array counts as unset.
        words=$(xargs printf '%s\n' <<< "$ARGS") || exit 2
        command=("$programs/dynamolint" check --format github)
        while IFS= read -r word; do
          [ -z "$word" ] || command+=("$word")
        done <<< "$words"
        "${command[@]}"
