#!/bin/bash
# Builds the SDK's wheel, installs it in a scratch folder, and tests that against the programs in $1.
# Further arguments go to pytest.
set -euo pipefail
PATH=$(realpath "$1"):$PATH
shift
tests=$(realpath "$(dirname "$0")")
scratch=$(mktemp -d)
trap 'rm -r "$scratch"' EXIT
python=/usr/bin/python3 # The one that Debian's packages serve.

cp -rL "$tests/../../client/python" "$scratch/source"
$python -m build --no-isolation --outdir "$scratch" "$scratch/source" >"$scratch/log" 2>&1 ||
  { cat "$scratch/log"; exit 1; }
$python -m pip install --quiet --no-index --no-deps --no-compile --root-user-action ignore \
  --target "$scratch/site" "$scratch"/fettle-*.whl
PYTHONPATH=$scratch/site PYTHONDONTWRITEBYTECODE=1 \
  $python -m pytest --quiet -p no:cacheprovider "$tests" "$@"
