#!/bin/bash
# Makes a small store in the present format, and records its answers for fixture_test.cc:
#   tests/server/store/make_fixture.sh tests/server/store/format-N
# Run it once for each new format. A fixture is never made again, since it stands for users' stores.
set -euo pipefail
mkdir "$1"
fixture=$(realpath "$1")
cd "$(dirname "$0")/../../.."
PATH=$PWD/build/bin:$PATH
work=$(mktemp -d)
questions=()

serve() {
  fettled --store "$work/store" --listen 127.0.0.1:0 --job-priority normal 2> "$work/log" &
  daemon=$!
  until FETTLE_SERVER=$(grep -o -m1 '127.0.0.1:[0-9]*' "$work/log"); do sleep 0.1; done
  export FETTLE_SERVER
}
stop() { kill "$daemon" && wait "$daemon"; }
trap 'kill "$daemon"; rm -r "$work"' EXIT

# solve FILE BELIEF [FLAG]...: sets `policy`, and asks it about the belief.
solve() {
  policy=$(fettle solve "$1" "${@:3}" --json | jq -r .policy)
  questions+=("query $policy $2")
}
# create ID [FLAG]...: an asset under the last policy.
create() { fettle asset create "$1" --policy "$policy" "${@:2}" > /dev/null; }
record() { fettle asset record "$1" --event-id "${@:2}" > /dev/null; }

sed 's/cells: 40/cells: 20/' examples/parking.yaml > "$work/parking.yaml"
sed 's/cells: 300/cells: 30/' examples/bearing.yaml > "$work/bearing.yaml"
serve

solve examples/bridge.yaml "--belief loss=0.5:0.1" --gap 0.2
create girder --label site=north --belief loss=0.2:0.1
record girder a --step 3 --inspection ultrasonic --reading 0.52 --annotation by=crew-2
record girder b --step 1 --action paint --inspection visual --reading good
record girder c --step 3 --inspection ultrasonic --reading 0.25 --corrects a
record girder d --step 4 --action replace
record girder e --retracts d
fettle simulate "$policy" --episodes 100 > /dev/null
solve examples/bridge.yaml "--belief loss=0.5:0.1" --gap 0.2 --method mixture
fettle asset move girder --policy "$policy" > /dev/null
fettle asset label girder --label class=b > /dev/null
solve examples/bridge.yaml "--belief loss=0.8:0.1 --step 1" --gap 0.2 --horizon 3
solve examples/bridge.yaml "--belief loss=0.8:0.1 --step 1" --gap 0.2 --horizon 3 --method mixture

solve examples/transformer.yaml "--belief good=0.4,moist=0.6"
create T/1 --label site=north --start-time 2020-01-01
record T/1 a --time 2022-02-01 --inspection oil-sample --reading wet
record T/1 b --time 2024-01-01 --failed
record T/1 c --time 2024-02-01 --action replace
solve examples/seal.pomdp "--belief tight=0.5,weeping=0.5 --step 2" --horizon 5
solve examples/filter.pomdpx "" --gap 0.05

solve examples/valve.yaml "--state stuck"
create valve
record valve a --step 1 --action run --state stuck
solve examples/valve.yaml "--state good --step 1" --property 'Pmin=? [ F<=3 "stuck" ]'
solve examples/pump-8.yaml "--state wear3"
solve examples/pump-8.yaml "--state wear3" --method reference --horizon 1

solve "$work/parking.yaml" "--state x=3.5,y=-2 --step 1" --gap 0.9 --horizon 3
create car
record car a --step 1 --control u=1,v=0 --state x=2,y=-1
solve "$work/parking.yaml" "--state x=3.5,y=-2 --step 1" --gap 0.9 --horizon 3 --method intervals
solve "$work/bearing.yaml" "--state heat=0.3" --gap 0.9
fettle abstract "$work/parking.yaml" --horizon 1 --cells x=4,y=4 > /dev/null

fettle fleet examples/fleet/pipe.yaml examples/fleet/members.csv --gap 0.2 --horizon 1 > /dev/null
surveys=$(fettle records upload examples/fleet/surveys.csv --json | jq -r .name)
fettle asset import "$surveys" > /dev/null
questions+=("records list" "asset show L-103 --as-of 2026-01-01" "asset history L-103")

stop
cp "$work/store/fettle.db" "$fixture"
serve
questions+=("model list" "policy list" "job list" "asset show T/1 --as-of 2026-01-01")
for asset in girder valve car; do questions+=("asset show $asset"); done
questions+=("asset history girder" "asset history T/1" "asset list --label class=b"
  "asset record girder --event-id b --step 1 --action paint --inspection visual --reading good")
for question in "${questions[@]}"; do
  read -ra words <<< "$question"
  echo "${words[*]}"
  fettle "${words[@]}" --json
done > "$fixture/answers.txt"

# ask FILTER WORD...: the question, and what the filter leaves of its answer.
ask() {
  echo "${*:2}"
  fettle "${@:2}" --json | jq -c "$1"
}
# A late event replays the stored log.
{
  ask 'del(.receive_time)' asset record girder --event-id f --step 2 --inspection visual --reading fair
  ask '{sequence}' asset record L-103 --event-id g --time 2012-01-01 --inspection ultrasonic --reading 1
  ask 'del(.update_time)' asset show L-103 --as-of 2020-03-01
  ask 'del(.seconds)' asset import "$surveys"
} >> "$fixture/answers.txt"
