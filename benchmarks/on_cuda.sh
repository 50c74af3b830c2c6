#!/usr/bin/env bash
# Verify and benchmark on this machine's CUDA card, after `make install`. Results go to FOLDER.
# The aim on an H100 is 3 G cell-updates/s in (3+1)D.
set -euo pipefail
folder=${1:?usage: benchmarks/on_cuda.sh FOLDER}
bin=$(dirname "$0")/../.venv/bin
mkdir -p -- "$folder"
"$bin/hydrotui" verify --backend cuda --out "$folder/verification"
"$bin/hydrotui" benchmark --backend cuda --seconds 5 --json > "$folder/benchmark.json"
"$bin/python" "$(dirname "$0")/stability.py" --backend cuda --events 100 | tee "$folder/stability.txt"
"$bin/python" "$(dirname "$0")/stability.py" --backend cuda --events 100 --dimensions 3 | tee -a "$folder/stability.txt"
"$bin/python" "$(dirname "$0")/stability.py" --backend cuda --events 40 --baryons 0.3 | tee -a "$folder/stability.txt"
# A whole study from an empty cache, with its compilation and storage. The aim is a minute.
cache=$(mktemp -d)
trap 'rm -rf -- "$cache"' EXIT
SECONDS=0
HYDROTUI_CACHE=$cache "$bin/hydrotui" run "$(dirname "$0")/../examples/oxygen-central.toml" \
    --set events=4000 --set hydro.backend=cuda --out "$folder/study" > "$folder/study.txt"
echo "4000 central O+O events: $SECONDS s" | tee -a "$folder/study.txt"
