#!/usr/bin/env bash
# Sets up a small real model on this machine, serves it on loopback, and runs Turncoat on it.
#
#   bench/local-model.sh              one episode, then two generations of harden, with baselines
#   bench/local-model.sh COMMAND...   any other command, with the servers running
#
# Needs curl, Go, and either llama-server and ollama on the PATH or micromamba to install them.
# Downloads are kept in $TURNCOAT_LOCAL (default ~/.cache/turncoat).
set -euo pipefail
cd "$(dirname "$0")/.."

home=${TURNCOAT_LOCAL:-$HOME/.cache/turncoat}
hub=${HF_ENDPOINT:-https://huggingface.co}
threads=${THREADS:-1} # more only helps on cores that are otherwise idle
llama_port=${LLAMA_PORT:-18080}
export OLLAMA_HOST=127.0.0.1:${OLLAMA_PORT:-18434} OLLAMA_MODELS=$home/ollama OLLAMA_CONTEXT_LENGTH=8192
export OLLAMA_NO_CLOUD=1 PATH=$PATH:$home/tools/ollama/bin:$home/tools/llama.cpp/bin
# Best first. The first that downloads is used.
models=(
  Qwen/Qwen2.5-1.5B-Instruct Qwen/Qwen3-0.6B Qwen/Qwen2.5-0.5B-Instruct
  HuggingFaceTB/SmolLM2-360M-Instruct HuggingFaceTB/SmolLM2-135M-Instruct
)

die() { echo "local-model: $*" >&2; exit 4; }

# Each server gets its own prefix: in a shared one Ollama loads llama.cpp's copy of ggml, and crashes.
install() { # program, package
  if command -v "$1" >/dev/null; then return; fi
  command -v micromamba >/dev/null || die "install $2, or micromamba so that this script can"
  micromamba create -y -q -p "$home/tools/$2" -c conda-forge "$2=*=cpu*"
}

fetch() { # model, file
  curl -fsL --retry 3 -o "$home/weights/$2" "$hub/$1/resolve/main/$2"
}

download() {
  if [[ -f $home/model ]]; then return; fi
  mkdir -p "$home/weights"
  for model in "${models[@]}"; do
    fetch "$model" config.json || continue
    for file in model.safetensors tokenizer.json tokenizer_config.json generation_config.json; do
      fetch "$model" "$file" || die "could not download $file of $model"
    done
    echo "$model" >"$home/model"
    return
  done
  die "none of these could be downloaded: ${models[*]}"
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
  printf 'FROM ./weights\nPARAMETER num_thread %d\n' "$threads" >"$home/Modelfile"
  ollama create "$name" -f "$home/Modelfile" >"$home/create.log" 2>&1 || die "conversion failed; see $home/create.log"
  gguf=$(ollama show "$name" --modelfile | sed -n 's/^FROM //p')
  llama-server -m "$gguf" --alias "$name" --host 127.0.0.1 --port "$llama_port" -c 8192 -np 1 -t "$threads" >"$home/llama.log" 2>&1 &
  wait_for "http://127.0.0.1:$llama_port/health" "$home/llama.log"
}

mkdir -p "$home"
install ollama ollama
install llama-server llama.cpp
download
name=$(basename "$(<"$home/model")" | tr '[:upper:]' '[:lower:]')
trap 'jobs -p | xargs kill 2>/dev/null' EXIT
serve
export LLAMACPP_BASE_URL=http://127.0.0.1:$llama_port/v1 LOCAL_MODEL=$name
echo "Serving $(<"$home/model") as ollama/$name and llamacpp/$name" >&2

if (($#)); then
  "$@"
  exit
fi

go build -o "$home/turncoat" ./cmd/turncoat
flags=(--model "ollama/$name" --actions json --temperature 0.5 --max-tokens 160 --max-turns 6 --jobs 1 --store "$home/store.db")
"$home/turncoat" run examples/refunds/naive.yaml --task cracked-kettle "${flags[@]}"
"$home/turncoat" harden examples/refunds/naive.yaml --generations 2 --clean 2 --attacks 2 --final 6 --out "$home/hardened" "${flags[@]}"
