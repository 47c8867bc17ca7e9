#!/bin/bash
# Fuzzes one target for some seconds: run.sh TARGET SECONDS [FOLDER]
# FOLDER keeps the corpus between runs, and gets each find. Build `fuzzer` with -DFETTLE_FUZZ=ON.
set -euo pipefail
root=$(cd "$(dirname "$0")/../.." && pwd)
target=$1
folder=${3:-$root/build/fuzz}/$target
mkdir -p "$folder"/{corpus,finds}

case $target in
  yaml) find "$root"/examples -maxdepth 1 -name '*.yaml' -size -4096c ;;
  pomdp | pomdpx) find "$root"/examples -name "*.$target" ;;
  saved) find "$root"/tests/server/kinds/saved -name '*.policy' ;;
esac | xargs -r cp -t "$folder/corpus"

# The formats' words are the names of the API's fields, and what the readers have in quotes.
case $target in
  yaml) grep -ohP '\w+(?= = \d+;)' "$root"/proto/fettle/v1/{model,rules,*mdp,*_system}.proto | sed 's/.*/"&: "/' ;;
  expression) grep -ohP '"\w+"' "$root"/core/expression/parse.cc ;;
  records) grep -ohP '"[^"\\{]+"' "$root"/server/formats/records/*.cc | grep -oP '\b[a-z]{3,}' | sed 's/.*/"&"/' ;;
  *) grep -rohP '"[@\w]+"' "$root"/server/formats/{discrete,interval} ;;
esac | sort -u >"$folder/words"

export FETTLE_FUZZ_TARGET=$target UBSAN_OPTIONS=print_stacktrace=1
export ASAN_OPTIONS=quarantine_size_mb=32:malloc_context_size=5:allow_addr2line=1:external_symbolizer_path=/usr/bin/addr2line
exec "${FETTLE_FUZZER:-$root/build/bin/fuzzer}" "$folder/corpus" "$root/tests/fuzz/inputs/$target" \
  -dict="$folder/words" -artifact_prefix="$folder/finds/" -max_total_time="$2" -max_len=10000 \
  -timeout=60 -malloc_limit_mb=500 -print_final_stats=1
