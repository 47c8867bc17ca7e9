#!/bin/bash
# Configures build/ with the given CMake flags and builds the given targets, or all of them:
#   deploy/build.sh [-DNAME=VALUE]... [TARGET]...
set -euo pipefail
cd "$(dirname "$0")/.."

flags=()
while [[ ${1-} == -D* ]]; do
  flags+=("$1")
  shift
done
[[ -f build/CMakeCache.txt ]] || flags+=(-G Ninja)
cmake -S . -B build --log-level=WARNING "${flags[@]}"
cmake --build build --parallel "$(nproc)" --target "${@:-all}"
