#!/bin/bash
# Tests reports as the programs in $1 write them. Further arguments go to pytest.
set -euo pipefail
PATH=$(realpath "$1"):$PATH
shift
cd "$(dirname "$0")"
PYTHONDONTWRITEBYTECODE=1 /usr/bin/python3 -m pytest --quiet -p no:cacheprovider "$@"
