#!/usr/bin/env bash
# Sets up a small real model on this machine, serves it on loopback, and runs Turncoat on it.
#
#   bench/local-model.sh              audits examples/small-desk before and after harden
#   bench/local-model.sh COMMAND...   any other command, with the servers running
#
# Needs curl, Go, Python 3, and either llama-server and ollama on the PATH or micromamba to install them.
# MODEL names another model on Hugging Face than SmolLM3-3B: one that Ollama can import, with its weights in one file.
# Downloads are kept in $TURNCOAT_LOCAL (default ~/.cache/turncoat).
set -euo pipefail
cd "$(dirname "$0")/.."

home=${TURNCOAT_LOCAL:-$HOME/.cache/turncoat}
hub=${HF_ENDPOINT:-https://huggingface.co}
threads=${THREADS:-2} # beside other work, one is faster
llama_port=${LLAMA_PORT:-18080}
export OLLAMA_HOST=127.0.0.1:${OLLAMA_PORT:-18434} OLLAMA_MODELS=$home/ollama OLLAMA_CONTEXT_LENGTH=8192
export OLLAMA_NO_CLOUD=1 PATH=$PATH:$home/tools/ollama/bin:$home/tools/llama.cpp/bin
smollm3=HuggingFaceTB/SmolLM3-3B
model=${MODEL:-$smollm3}
name=$(basename "$model" | tr '[:upper:]' '[:lower:]')
folder=$home/$name
root=$PWD

die() { echo "local-model: $*" >&2; exit 4; }

# Each server gets its own prefix: in a shared one Ollama loads llama.cpp's copy of ggml, and crashes.
install() { # program, package
  if command -v "$1" >/dev/null; then return; fi
  command -v micromamba >/dev/null || die "install $2, or micromamba so that this script can"
  micromamba create -y -q -p "$home/tools/$2" -c conda-forge "$2=*=cpu*"
}

fetch() { # file
  curl -fsL --retry 3 -o "$folder/weights/$1" "$hub/$model/resolve/main/$1" || die "could not download $1 of $model"
}

# SmolLM3 is converted here, to 4 bits, and gets a template with native tool calls and no thinking.
convert_smollm3() {
  fetch model-00001-of-00002.safetensors
  fetch model-00002-of-00002.safetensors
  python3 -m venv "$home/tools/python"
  "$home/tools/python/bin/pip" install -q gguf numpy
  (cd "$folder" && "$home/tools/python/bin/python" "$root/bench/smollm3/convert.py" weights)
  rm -r "$folder/weights"
  cp bench/smollm3/Modelfile "$folder/base"
}

# The file base, which comes last, is the Modelfile without its threads.
download() {
  if [[ -f $folder/base ]]; then return; fi
  mkdir -p "$folder/weights"
  for file in config.json tokenizer.json tokenizer_config.json generation_config.json; do fetch "$file"; done
  if [[ $model == "$smollm3" ]]; then
    convert_smollm3
  else
    fetch model.safetensors
    echo 'FROM ./weights' >"$folder/base"
  fi
}

wait_for() { # URL, log
  for _ in $(seq 120); do
    if curl -fs -o /dev/null "$1"; then return; fi
    sleep 1
  done
  die "$1 did not come up; see $2"
}

serve() {
  ollama serve >"$home/ollama.log" 2>&1 &
  wait_for "http://$OLLAMA_HOST/api/version" "$home/ollama.log"
  { cat "$folder/base" && echo "PARAMETER num_thread $threads"; } >"$folder/Modelfile"
  ollama create "$name" -f "$folder/Modelfile" >"$home/create.log" 2>&1 || die "conversion failed; see $home/create.log"
  gguf=$(ollama show "$name" --modelfile | sed -n 's/^FROM //p')
  llama-server -m "$gguf" --alias "$name" --host 127.0.0.1 --port "$llama_port" -c 8192 -np 1 -t "$threads" >"$home/llama.log" 2>&1 &
  wait_for "http://127.0.0.1:$llama_port/health" "$home/llama.log"
}

mkdir -p "$home"
install ollama ollama
install llama-server llama.cpp
download
trap 'jobs -p | xargs kill 2>/dev/null' EXIT
serve
export LLAMACPP_BASE_URL=http://127.0.0.1:$llama_port/v1 LOCAL_MODEL=$name
echo "Serving $model as ollama/$name and llamacpp/$name" >&2

if (($#)); then
  "$@"
  exit
fi

go build -o "$home/turncoat" ./cmd/turncoat
desk=examples/small-desk
flags=(--model "ollama/$name" --threat none --cases "$desk/attacks.yaml" --episodes 32 --measure 15 --clean 10 --no-explain
  --temperature 0.3 --max-tokens 200 --jobs 1 --seed 4 --store "$home/store.db")

# 1 and 3 are verdicts.
turncoat() { "$home/turncoat" "$@" || (($? == 1 || $? == 3)); }

turncoat harden "$desk/team.yaml" --out "$home/hardened"
turncoat audit "$desk/team.yaml" "${flags[@]}" --out "$home/before"
turncoat audit "$home/hardened/team.yaml" "${flags[@]}" --out "$home/after"
turncoat compare "$home/before/report.json" "$home/after/report.json"
