#!/usr/bin/env bash
# Trains the default model without the development sets, scores it on them, and plots its reliability.
# Then folds feedback into it, and scores that on similar and on unrelated CVEs.
# Run it from the repository's root: bench/accuracy.sh FOLDER [eval's flags]
set -euo pipefail
out=$1
shift
mkdir -p "$out"
threatlinker() { go run ./cmd/threatlinker "$@"; }

go run ./bench/devsets ../shared/data "$out"
TECHNIQUES=$out bash internal/model/rebuild.sh --exclude "$out/held-out.jsonl" -o "$out/dev.model"
threatlinker eval --model "$out/dev.model" --text-only "$@" "$out"/dev-*.jsonl "$out/feedback-later.jsonl"
threatlinker eval --model "$out/dev.model" --text-only "$@" --reliability "$out/reliability.svg" "$out"/pooled-*.jsonl

threatlinker train --model "$out/dev.model" --labels "$out/feedback.jsonl" -o "$out/feedback.model"
threatlinker eval --model "$out/feedback.model" --text-only "$@" "$out/feedback-later.jsonl" "$out/dev-capec-balanced.jsonl"
