#!/bin/sh
# Checks the format and runs the linters. Usage: lint.sh CONFIGURED_BUILD_FOLDER JOBS
set -eu
build=$1 jobs=$2

# tests/stored is frozen.
sources() {
    for folder in src include tests bench examples scripts studies; do
        [ ! -d $folder ] || find $folder -path tests/stored -prune -o -name "$1" -print
    done | sort
}

sources '*.[ch]' | xargs clang-format --dry-run -Werror

sources '*.py' | xargs -r flake8 --max-line-length 100
# mypy reaches the studies' figures through run.py, which imports them.
sources '*.py' | grep -v -e '^tests/' -e '/figures\.py$' | xargs -r -n 1 mypy --strict

# Each file's findings are printed in one piece, and only if it has any.
# shellcheck disable=SC2016 # the inner shell expands these
sources '*.c' | xargs -P "$jobs" -n 1 sh -c \
    'found=$(clang-tidy --quiet -p "$0" "$1" 2>&1) || { printf "%s\n" "$found"; exit 1; }' "$build"
