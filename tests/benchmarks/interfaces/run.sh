#!/bin/bash
# Times every feature through the command line and both SDKs: run.sh [--help] [FILTER]
# First: deploy/build.sh -DFETTLE_BENCHMARKS=ON sdk_probe
set -euo pipefail
here=$(realpath "$(dirname "$0")")
root=$here/../../..
scratch=$(mktemp -d)
trap 'rm -r "$scratch"' EXIT
unset PYTHONDONTWRITEBYTECODE
python=/usr/bin/python3 # The one that Debian's packages serve.

cp -rL "$root/client/python" "$scratch/source"
env -C "$scratch/source" $python -W ignore setup.py --quiet build_py --build-lib "$scratch/site"
PATH=$root/build/bin:$PATH PYTHONPATH=$scratch/site PYTHONPYCACHEPREFIX=$scratch/cache \
  $python "$here/benchmark.py" "$@"
