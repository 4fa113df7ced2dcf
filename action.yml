name: dynamolint
description: Find what torch.compile will trip over, and annotate the lines
inputs:
  args:
    description: Paths and flags for `dynamolint check`
    default: "."
  only-new:
    description: On a pull request, report only what is new or worse since its base
    default: "true"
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
        ONLY_NEW: ${{ inputs.only-new }}
        BASE: ${{ github.event.pull_request.base.sha }}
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
        given=()
        while IFS= read -r word; do
          [ -z "$word" ] || given+=("$word")
          case "$word" in --new-since | --new-since=* | --write-baseline) ONLY_NEW=false ;; esac
        done <<< "$words"
        has() { git cat-file -e "$1^{commit}" 2> /dev/null; }
        # Print the commit to compare with, once the checkout has it. A full one stays full.
        base() {
          head=$(git rev-parse HEAD) || return
          if [ "$head" = "${GITHUB_SHA:-}" ]; then
            # This is the merge that GitHub made, whose first parent is the base as it was then.
            has HEAD^ || git fetch --quiet --no-tags --depth=2 origin "$head" || return
            git rev-parse --verify --quiet HEAD^2 > /dev/null && BASE=$(git rev-parse HEAD^)
          fi
          if ! git merge-base "$BASE" HEAD > /dev/null 2>&1; then
            [ "$(git rev-parse --is-shallow-repository)" = true ] && all=--unshallow || all=
            git fetch --quiet --no-tags $all origin "$BASE" "$head" || return
          fi
          # A partial clone fetches the files that differ.
          git diff --stat "$BASE" HEAD > /dev/null && git diff --stat "$BASE...HEAD" > /dev/null &&
            echo "$BASE"
        }
        if [ "${GITHUB_EVENT_NAME:-}" = pull_request ] && [ "${ONLY_NEW:-}" = true ]; then
          if since=$(base); then
            command+=(--new-since "$since")
          else
            echo "::warning title=dynamolint::The base of the pull request could not be fetched," \
              "so old findings are reported too. Check out with fetch-depth: 0."
          fi
        fi
        "${command[@]}" ${given[@]+"${given[@]}"}
