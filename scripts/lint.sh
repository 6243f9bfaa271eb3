#!/bin/sh
# Runs every linter, and fails if any does. `make lint` calls it with the
# virtual environment on PATH and a finished build, whose generated headers
# clang-tidy reads.
set -u
build=${1:?usage: scripts/lint.sh BUILD_FOLDER}
status=0

check() {
  echo "== $1"
  "$@" || status=1
}

check ruff check .
check ruff format --check .
check mypy
# shellcheck disable=SC2046
check clang-format-22 --dry-run --Werror $(git ls-files '*.c' '*.cpp' '*.h')
check python scripts/tidy.py "$build"
exit $status
