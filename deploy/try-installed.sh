#!/bin/bash
# Uses a Fettle that is installed under a prefix, in a folder of its own:
#   deploy/try-installed.sh PREFIX [programs] [sdk] [python]
set -euo pipefail
prefix=$(realpath "$1")
shift
examples=$prefix/share/fettle/examples
PATH=$prefix/bin:$PATH
scratch=$(mktemp -d)
cd "$scratch"

fettled --listen 127.0.0.1:0 --store store --job-priority normal 2>log &
daemon_id=$!
trap 'kill "$daemon_id" && wait "$daemon_id"; rm -r "$scratch"' EXIT
until address=$(grep -s -m 1 -o '127.0.0.1:[0-9]*' log); do
  kill -0 "$daemon_id"
  sleep 0.05
done

try_programs() {
  [[ $(fettled --version) == "fettled $(fettle --version | cut -d ' ' -f 2)" ]]
  fettle --server '' fit "$examples/simulated-spools.csv" -o spool.yaml --limit 5 \
    --inspection-cost 1 --renewal-cost 20 --failure-cost 300
  fettle --server "$address" asset import "$examples/simulated-spools.csv" --policy spool.yaml --gap 0.05
  fettle --server "$address" report --asset SP-101 --budget 100 --episodes 200
  grep -q SP-101 report.html

  # shellcheck source=/dev/null
  source "$prefix/share/bash-completion/completions/fettle"
  COMP_LINE="fettle --server $address asset imp"
  COMP_POINT=${#COMP_LINE} _fettle fettle
  [[ ${COMPREPLY[*]} == import ]]
}

try_sdk() {
  cmake -S "$examples/monitor" -B monitor -G Ninja -DCMAKE_PREFIX_PATH="$prefix"
  cmake --build monitor
  monitor/monitor "$address" "$examples/laser.yaml" \
    <"$examples/monitor/simulated-laser-readings.txt" | tee advice
  # This laser wears fast: it must be measured on the way, and replaced in the end.
  grep -q measure advice
  tail -n 1 advice | grep -q replace
}

# PYTHON names the interpreter that has the SDK.
try_python() {
  "${PYTHON:-python3}" - "$examples/laser.yaml" <<'EOF'
import sys, fettle
with fettle.Client.private() as client:
    policy = client.solve(client.create_model(sys.argv[1]))
    worn = fettle.normals({"increase": (9.8, 0.1), "rate": (2, 0.4)})
    assert client.query(policy, worn).action == "replace"
EOF
}

for part in "$@"; do
  "try_$part"
  echo "== Tried the installed $part"
done
