"""The modules that hold builtins. Each is loaded when a name in it is first looked for."""

from functools import cache
from importlib import import_module

_ANY_NAME = ("",)
GROUPS = {
    f"{__package__}.{group}": beginnings
    for group, beginnings in {
        "core": _ANY_NAME,
        "conversions": _ANY_NAME,
        "strings": _ANY_NAME,
        "formatting": _ANY_NAME,
        "lists": _ANY_NAME,
        "maps": _ANY_NAME,
        "aggregates": _ANY_NAME,
        "pipelines": _ANY_NAME,
        "ordering": _ANY_NAME,
        "numeric": _ANY_NAME,
        "control": _ANY_NAME,
        "grouping": _ANY_NAME,
        "sets": _ANY_NAME,
        "schema_words": _ANY_NAME,
        "storage": ("store", *_ANY_NAME),
        "clock": ("time_", *_ANY_NAME),
        "chance": ("random_", *_ANY_NAME),
        "encoding": ("json_", "base64_", "url_", "html_", "hash_"),
        "patterns": ("regex_", "validate_", "match"),
        "crypto": ("crypto_",),
        "memory": ("mem_",),
        "samples": ("gen_",),
        "reference": ("slop_",),
        "hosting": ("__mcp_", "mcp_"),
    }.items()
}
"""How the names in each group may begin. The most used groups come first."""
_BEGINNINGS = tuple(word for words in GROUPS.values() for word in words if word)
_FOR_ANY_NAME = [group for group, words in GROUPS.items() if "" in words]


def that_may_hold(name: str) -> list[str]:
    """The groups to look in, the likeliest first."""
    if not name.startswith(_BEGINNINGS):
        return _FOR_ANY_NAME
    possible = [group for group in GROUPS if name.startswith(GROUPS[group])]
    return sorted(
        possible, key=lambda g: not name.startswith(tuple(filter(None, GROUPS[g])))
    )


@cache
def load(group: str) -> None:
    import_module(group)
