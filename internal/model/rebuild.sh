#!/usr/bin/env bash
# Trains the embedded model, and downloads the encoder once. Run it from the repository's root;
# further arguments go to train.
# TECHNIQUES names another folder with the analysts' technique labels.
# The tactics paper's CVEs stay out of the corpus, so that a model trained on them later meets
# predicted weaknesses that are no better than on new CVEs.
set -euo pipefail
data=../shared/data
techniques=${TECHNIQUES:-$data/train}
go run ./cmd/threatlinker train --from $data/mirror --encoder sentence-transformers/all-MiniLM-L6-v2 \
  --exclude $data/test/ids.txt --exclude $data/train/tactics-paper.jsonl \
  --labels "$techniques/techniques-kev.jsonl" \
  --labels "$techniques/techniques-ctid2021.jsonl" \
  --labels "$techniques/techniques-cve2attck.jsonl" \
  --labels labels/techniques-model-labelled-exploited.jsonl \
  --labels labels/techniques-model-labelled-sampled.jsonl \
  --labels labels/techniques-model-labelled-like-kev.jsonl \
  --labels labels/techniques-model-labelled-like-cve2attck.jsonl \
  --labels labels/capec-model-labelled-sampled.jsonl \
  --labels labels/capec-model-labelled-retrieved.jsonl \
  --labels labels/capec-model-labelled-disputed.jsonl \
  -o internal/model/default.model "$@"
