"""By hand, with atheris installed: python tests/fuzz/atheris_run.py slop|slang SECONDS [FOLDER]

Any text must give a CompileError, or a module that imports and that the checker and the
graph can read. Each new kind of fault is saved in the current folder, and the run goes on.
"""

import json
import random
import re
import sys
import tempfile
import traceback
from pathlib import Path

import atheris

with atheris.instrument_imports(include=["slopc"]):
    import slopc.codegen  # noqa: F401
    import slopc.slang  # noqa: F401
    import slopc.slop  # noqa: F401
    from slopc import CompileError, pipeline
    from slopc.analysis.check import check
    from slopc.analysis.graph import mermaid

ROOT = Path(__file__).parents[2]
LONGEST = 1000
WORD = re.compile(r"\w+|\n *|[-<>=!&|]+|.")


def examples(language):
    """The golden programs, the manual's examples and the conformance cases."""
    texts = [path.read_text("utf-8") for path in ROOT.glob(f"golden/*.{language}")]
    for page in ROOT.glob("docs/*.md"):
        texts += re.findall(
            rf"(?s)```{language}\b.*?\n(.*?)```", page.read_text("utf-8")
        )
    for cases in ROOT.glob("tests/**/*.jsonl"):
        if ("slang" in str(cases.relative_to(ROOT))) == (language == "slang"):
            lines = cases.read_text("utf-8").splitlines()
            texts += [json.loads(line)["source"] for line in lines]
    return sorted(text for text in texts if len(text) < LONGEST)


class Fuzzer:
    def __init__(self, language):
        self.language = language
        self.examples = examples(language)
        self.faults = set()

    def mutate(self, data, max_size, seed):
        """Mostly whole words and lines, since few changes of bytes get past the parser."""
        chance = random.Random(seed)
        if chance.random() < 0.25:
            return atheris.Mutate(data, max_size)
        cut = chance.choice([WORD.findall, lambda text: text.splitlines(keepends=True)])
        pieces = cut(data.decode(errors="replace"))
        spare = cut(chance.choice(self.examples))
        at, start = chance.randint(0, len(pieces)), chance.randint(0, len(spare))
        pieces[at : at + chance.randint(0, 2)] = spare[start:][: chance.randint(0, 3)]
        return "".join(pieces).encode()[:max_size]

    def attempt(self, data):
        try:
            self.compile(data.decode(errors="replace"))
        except CompileError:
            pass
        except Exception as fault:
            place = traceback.extract_tb(fault.__traceback__)[-1]
            if (kind := (type(fault), place.filename, place.lineno)) not in self.faults:
                self.faults.add(kind)
                Path(f"fault-{len(self.faults)}.{self.language}").write_bytes(data)
                traceback.print_exc(limit=-4)

    def compile(self, text):
        analysis = pipeline.analyse(text, f"agent.{self.language}", loader={}.get)
        pipeline.import_code(pipeline.generate(analysis), "fuzzed")
        check(analysis)
        mermaid(analysis)


def main(language, seconds, *more_examples):
    fuzzer = Fuzzer(language)
    corpus = tempfile.mkdtemp(prefix="slopc-corpus-")
    for number, text in enumerate(fuzzer.examples):
        Path(corpus, str(number)).write_text(text, "utf-8")
    flags = [f"-max_total_time={seconds}", f"-max_len={LONGEST}", "-timeout=15"]
    atheris.Setup(
        [sys.argv[0], corpus, *more_examples, *flags],
        fuzzer.attempt,
        custom_mutator=fuzzer.mutate,
    )
    atheris.Fuzz()


if __name__ == "__main__":
    main(*sys.argv[1:])
