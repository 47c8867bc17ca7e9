#!/bin/bash
# What a grid of actions loses on cylinder-25.yaml, and how long it takes, beside the exact answer.
#
#   examples/sampled-actions.sh [PATH_TO_FETTLE]
set -euo pipefail

examples=$(dirname "$0")
fettle=${1:-$examples/../build/bin/fettle}
model=$examples/cylinder-25.yaml
folder=$(mktemp -d)
trap 'rm -r "$folder"' EXIT

# Prints the value, and the least time of five solves.
solve() {
  for _ in 1 2 3 4 5; do
    "$fettle" solve "$1" --threads 1 --json
  done | sed -E 's/.*"value":([^,}]*).*"seconds":([^,}]*).*/\1 \2/' | sort -g -k2 | sed -n 1p
}

# Prints the middles of COUNT equal parts of a range of this WIDTH about 0.5.
middles() {
  awk -v count="$1" -v width="$2" 'BEGIN {
    for (i = 0; i < count; i++) printf "%s%.6f", i ? ", " : "", 0.5 + width * ((i + 0.5) / count - 0.5)
  }'
}

report() {
  awk -v actions="$1" -v exact="$exact" \
    '{ printf "%-8s %9.5f %6.2f%% %7.2f\n", actions, $1, 100 * (1 - $1 / exact), 1000 * $2 }'
}

answer=$(solve "$model")
exact=${answer% *}
printf '%-8s %9s %7s %7s\n' actions value loss ms
for count in 1 2 3 4 5; do
  # The square inside the cylinder's disc has sides of sqrt(0.4), so every action is allowed.
  sed -E -e "s/(name: a[12]), min: 0, max: 1/\1, values: [$(middles "$count" 0.632455)]/" \
    -e "s/(name: a3), min: 0, max: 1/\1, values: [$(middles "$count" 1)]/" \
    "$model" >"$folder/sampled.yaml"
  solve "$folder/sampled.yaml" | report $((count ** 3))
done
report exact <<<"$answer"
