#!/bin/sh
# Writes DIR/smol.gguf, the small model that the tests serve, unless it is there.
# Needs the Python packages huggingface_hub, gguf and numpy.
set -eu

folder=${1:?usage: prepare.sh DIR}
if [ -s "$folder/smol.gguf" ]; then
    exit 0
fi

mkdir -p "$folder"
scratch=$(mktemp -d "$folder/smol.XXXXXX")
trap 'rm -rf "$scratch"' EXIT

# One at a time: asked for several, `hf` lists the repository, which not every mirror can.
for file in config.json tokenizer.json model.safetensors; do
    hf download HuggingFaceTB/SmolLM2-135M-Instruct "$file" --local-dir "$scratch" >&2
done
python "$(dirname "$0")/to_gguf.py" "$scratch" "$scratch/smol.gguf"
# Moved last, so that an interrupted run leaves no half-written model.
mv "$scratch/smol.gguf" "$folder/smol.gguf"
