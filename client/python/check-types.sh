#!/bin/bash
# Runs mypy over the SDK with its generated messages: check-types.sh FOLDER_OF_PYTHON
# That Python needs mypy, numpy, setuptools, types-protobuf and types-setuptools.
set -euo pipefail
tools=$(realpath "$1")
scratch=$(mktemp -d)
trap 'rm -r "$scratch"' EXIT
cp -rL "$(dirname "$0")/." "$scratch"
cd "$scratch"
"$tools/python" setup.py --quiet build_py --build-lib library
"$tools/python" -m mypy --strict library/fettle setup.py
