#!/bin/bash
# From a fresh Debian 12 to the packages fettle and libfettle-dev, in build/packages.
# Any arguments are flags for CMake.
set -euo pipefail
cd "$(dirname "$0")/.."

deploy/install-packages.sh build package
[[ -f build/CMakeCache.txt ]] || set -- -DFETTLE_TESTS=OFF "$@"
deploy/build.sh "$@" fettled fettle
cpack --config build/CPackConfig.cmake
