#!/bin/bash
# Installs the SDK from the build tree $1, builds the example in $2 against it as a project of its
# own, and runs that against a daemon.
set -euo pipefail
build=$1
examples=$2
scratch=$(mktemp -d)
coproc daemon { exec "$build/bin/fettled" --listen 127.0.0.1:0 --job-priority normal 2>&1; }
daemon_id=$!
trap 'kill "$daemon_id"; rm -r "$scratch"' EXIT
read -r greeting <&"${daemon[0]}"

cmake --install "$build" --component sdk --prefix "$scratch/sdk"
cmake -S "$examples/monitor" -B "$scratch/build" -G Ninja -DCMAKE_PREFIX_PATH="$scratch/sdk"
cmake --build "$scratch/build"
"$scratch/build/monitor" "${greeting##* }" "$examples/laser.yaml" \
  <"$examples/monitor/simulated-laser-readings.txt" | tee "$scratch/advice"

# This laser wears fast: it must be measured on the way, and replaced in the end.
grep -q measure "$scratch/advice"
tail -n 1 "$scratch/advice" | grep -q replace
