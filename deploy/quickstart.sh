#!/bin/bash
# From a fresh Debian 12 to advice: installs what is missing, builds Fettle, starts the daemon,
# solves the laser example, and feeds it one laser's readings over gRPC.
set -euo pipefail
cd "$(dirname "$0")/.."

deploy/install-packages.sh build
deploy/build.sh -DFETTLE_TESTS=OFF fettled fettle monitor

# The daemon takes a free port, and its first log line ends with the address. Nothing queries it
# during the solve, so the solve need not give way.
coproc daemon { exec build/bin/fettled --listen 127.0.0.1:0 --job-priority normal 2>&1; }
daemon_id=$!
trap 'kill "$daemon_id" && wait "$daemon_id"' EXIT
read -r greeting <&"${daemon[0]}"
printf '\n%s\n' "$greeting"

build/bin/monitor "${greeting##* }" examples/laser.yaml <examples/monitor/simulated-laser-readings.txt
printf '\nNext, try: build/bin/fettle --help\n'
