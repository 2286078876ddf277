#!/usr/bin/env bash
# Has an unpacked program do its main job in an empty folder: packaging/try.sh [RUNNER] /PATH/TO/PROGRAM
set -euo pipefail

program=("$@")
work=$(mktemp -d)
trap 'cd /; rm -rf "$work"' EXIT
cd "$work"

lookonce() { "${program[@]}" "$@"; }
fail() { echo "try: $*" >&2; exit 1; }
holds() { awk "BEGIN { exit !($1) }"; }
score() {
    lookonce eval "$1" --model "$2" --no-cache --json | tr -d ' \r\n' | grep -o '"map":[0-9.e-]*' | sed -n '1s/.*://p'
}

lookonce sample --out "my streets" --images 60
lookonce convert "my streets" --to yolo --out straßen
lookonce classes straßen --rename car=Auto
grep -q Auto straßen/data.yaml || fail "the new name was not saved"

built_in=$(score "my streets" builtin)
holds "$built_in > 0.5" || fail "the built-in model scores $built_in"
lookonce train straßen --out model.safetensors --backbone none --input-size 160 --steps 150
trained=$(score straßen model.safetensors)
holds "$trained > 0.05" || fail "the trained model scores $trained"
lookonce export model.safetensors --out model.onnx
exported=$(score straßen model.onnx)
holds "($exported - $trained) ^ 2 < 0.0001" || fail "the export scores $exported, and the model $trained"

message=$(lookonce check nowhere 2>&1) && fail "a missing dataset is no error"
[[ $message == *nowhere* ]] || fail "the error does not name the dataset: $message"
echo "try: mAP $built_in built in, $trained trained, $exported exported"
