#!/bin/bash
# From a fresh Debian 12 to test results: installs what is missing, builds, and runs every test.
# Any arguments are flags for CMake.
set -euo pipefail
cd "$(dirname "$0")/.."

deploy/install-packages.sh build test package
deploy/build.sh -DFETTLE_TESTS=ON "$@"
ctest --test-dir build --parallel "$(nproc)" --output-on-failure --no-tests=error
