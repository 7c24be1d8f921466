#!/usr/bin/env bash
# Installs slopc with no extras, from a wheel and then from a git URL, and uses it
# outside the checkout. Then does the same with the runtime alone, which must stay small.
# A git URL sees only what has been committed.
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
url=git+$(python -c 'import pathlib, sys; print(pathlib.Path(sys.argv[1]).as_uri())' "$root")
pip install --quiet "$url"
use_it from_git

cat >broad.slop <<'END'
===INPUT===
schema: {code: string(pattern: "^[A-Z]+$"), schema: object}
===MAIN===
reply = llm.call(prompt: "Rate {input.code}", schema: {stars: int(min: 1, max: 5)})
mem_save("notes", "stars", reply.stars)
emit(llm.verify("4", "is it even?").passed, regex_find_all("[0-9]+", "a1b22"))
emit(validate_schema({n: 3}, input.schema).valid)
END
echo 'emit(crypto_ed25519_keygen().public_hex != "")' >keys.slop
cat >billing.slop <<'END'
===SERVICES===
bank.refund(amount: decimal) -> {left: decimal}
===MAIN===
yes = pause("Refund {input.amount}?", schema: bool)
if yes:
    emit(fixed(bank.refund(input.amount).left, 2))
END
printf '%s\n' '===USE: ./billing===' '===MAIN===' 'emit(billing.run(amount: "0.10").outputs)' >desk.slop
for source in broad.slop keys.slop desk.slop from_git/hello.slang; do
    slopc "$source" -o modules/
done

python3 -m venv runtime
export PATH=$scratch/runtime/bin:$PATH SLOPC_HOME=$scratch/home
cd modules
echo "SLANG_ADAPTER=echo" >.env

use_the_runtime() {
    python broad.py --journal "$1.journal" --param code=ABC --param \
        'schema={"type": "object", "properties": {"n": {"multipleOf": 3}}}'
    python -c 'import sys, broad; assert broad.resume(sys.argv[1]).outputs[-1] is True' "$1.journal"
    python hello.py
    python - "$1.desk.journal" <<'END'
import sys
from decimal import Decimal

import desk


def refund(amount: Decimal):
    return {"left": Decimal("0.3") - amount}


services = {"bank": {"refund": refund}}
paused = desk.run(services=services, journal=sys.argv[1])
done = desk.resume(sys.argv[1], services=services, answer=True, pause=paused.pause.id)
assert done.outputs == [["0.20"]], done
END
}

pip install --quiet "$root/runtime_support"
use_the_runtime from_folder
python - <<'END'
import sys
from importlib.metadata import distributions
from importlib.util import find_spec

ours = [each for each in distributions() if each.name not in ("pip", "setuptools")]
size = sum(file.locate().stat().st_size for each in ours for file in each.files) / 1e6
print(f"slop-runtime: {len(ours)} packages, {size:.1f} MB")
sys.exit(len(ours) > 12 or size > 15 or find_spec("slopc") is not None)
END

pip uninstall --quiet --yes slop-runtime
pip install --quiet "$url#subdirectory=runtime_support"
use_the_runtime from_git

# A missing extra is named, and the command in the message mends it.
if python keys.py 2>message; then
    echo "keys.py ran without its extra"
    exit 1
fi
command=$(grep -o 'slop-runtime\[crypto\]: pip install .*' message)
${command#*: } --quiet
python keys.py
