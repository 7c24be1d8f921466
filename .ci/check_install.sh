#!/usr/bin/env bash
# Installs slopc with no extras, from a wheel and then from a git URL, and uses it
# outside the checkout. The git URL sees only what has been committed.
set -euo pipefail

root=$(cd "$(dirname "$0")/.." && pwd)
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
cd "$scratch"
unset PYTHONPATH

use_it() {
    slopc --version
    slopc init "$1" >/dev/null
    cd "$1"
    slopc check .
    slopc . -o .
    slopc . --diff
    slopc prompt >/dev/null
    slopc plan triage.slop
    python triage.py --llm echo --journal run.journal
    slopc replay run.journal
    slopc run hello.slang --llm echo
    cd ..
}

python3 -m venv venv
export PATH=$scratch/venv/bin:$PATH

pip wheel --quiet --no-deps --wheel-dir wheels "$root"
pip install --quiet wheels/slopc-*.whl
use_it from_wheel

pip uninstall --quiet --yes slopc
pip install --quiet "git+$(python -c 'import pathlib, sys; print(pathlib.Path(sys.argv[1]).as_uri())' "$root")"
use_it from_git
