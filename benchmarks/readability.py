"""How often the modules of the agents in `agents/` fall back on a helper, or on `Any`."""

import re
from pathlib import Path

import slopc

AGENTS = sorted((Path(__file__).parent / "agents").glob("*.slop"))
COUNTED = {"helper calls": r"\bops\.\w+\(", "uses of Any": r"\bAny\b"}


def undeclared(source):
    """The same program, as it had to be written before it could declare its services."""
    source = re.sub(r"===SERVICES===.*?(?====)", "", source, flags=re.S)
    return source.replace(": decimal", ": number").replace("map(int)", "object")


def count(pattern, sources):
    modules = map(slopc.compile_source, sources)
    bodies = (re.sub(r"^from .*|^_SOURCE_MAP.*", "", m, flags=re.M) for m in modules)
    return sum(len(re.findall(pattern, body)) for body in bodies)


def rows():
    sources = [path.read_text() for path in AGENTS]
    for what, pattern in COUNTED.items():
        ours, before = count(pattern, sources), count(pattern, map(undeclared, sources))
        yield f"{what} in six agents with declared services", ours, None, None
        yield f"{what}, with / without the declarations", ours / before, "<=", 0.33
