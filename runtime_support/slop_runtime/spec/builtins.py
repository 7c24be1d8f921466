"""What a builtin's row holds, and the table through which everyone finds the rows.

A row stands on its function, as `@builtin(...)`. The function gives the signature, the
result's type and the help text, and its own checks say which kinds it takes.
"""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import KW_ONLY, dataclass, field
from keyword import iskeyword
from typing import TYPE_CHECKING, Any, Literal, NamedTuple, NoReturn, TypeVar

from slop_runtime.base import parts

F = TypeVar("F", bound=Callable[..., Any])

if TYPE_CHECKING:
    Callback = Callable[[Any], Any] | Callable[[Any, Any], Any] | object
    """Any value. Should it be a lambda, this gives its parameters a type."""
else:
    Callback = Any

Calls = Literal[
    "each",  # its second argument, once for each element of its first
    "until_true",  # likewise, but it stops after the first true answer
    "until_false",
    "candidates",  # for each element of one list, or for each of several arguments
    "order",  # for each element, or as a comparator if it takes two values
    "fold",  # with a total and each element
    "pairs",  # with an element of each of its first two arguments
]
FOR_EACH = {"each": None, "until_true": True, "until_false": False}
"""The ways that call once for each element, and the answer at which each stops."""
Changes = Literal[
    "adds_one",  # its last argument
    "adds_all",  # the elements or entries of its second argument
    "removes",
    "reorders",
]
Gives = Literal[
    # An element is one of the first argument's, and an answer is the callback's.
    "target",  # the first argument itself, once it has changed
    "listed",  # the elements of any collection, in a list
    "members",  # likewise, in a set
    "elements",  # of a list, a list of some of its elements in any order
    "part",  # likewise, and of a string a string
    "element",  # one element, or none
    "taken",  # the element or entry that it removes, or a default
    "least",  # an element, or one of several arguments
    "greatest",
    "joined",  # a list of the elements of all its arguments
    "flattened",  # a list of the elements' elements, or of the answers'
    "groups",  # a list of lists of elements
    "keyed_groups",  # a map from answers to lists of elements
    "answers",  # a list of the answers
    "folded",  # the last answer
    "total",  # the sum of the elements, or of the answers
    "mean",  # a float as its annotation says, but of decimals a decimal
    "entry",  # a map's value under the second argument, or the third
    "paired",  # a map from [key, value] rows
    "keys",
    "values",
    "entries",  # a [key, value] row for each entry
    "numbered",  # an [index, element] row for each element
    "zipped",  # rows with one element of each argument
    "size",  # the length of the first argument
    "range",
    "between",  # an int from the first argument to the second
    "whole",  # the int next to a number
    "rounded",  # likewise, or with digits any number
    "magnitude",
    "replaced",  # the text with the third argument wherever the second stood
    "concatenated",  # the printed elements, with a separator between them
    "bulk",  # text that may be far longer than any argument
]
ROWS = ("entries", "numbered", "zipped")
"""The results that are lists of rows of one length, which a loop unpacks."""
Length = Literal[
    # At most so many elements; a count is the second argument.
    "first",  # as many as the first argument has
    "all",  # as all its arguments have together
    "shortest",  # as the shortest of its lists has
    "two",
    "count",
    "within_count",  # the count, or the first argument's length if that is less
    "less_count",  # the first argument's length, less the count
    "chunks",  # one for every `count` elements; each holds at most that many
    "windows",  # one for each run of `count` elements; each holds that many
    "slice",
    "range",
    "pieces",  # one more than the text has characters, or separators if it is given one
    "answers",  # as all the answers have together
]
_USUAL_LENGTHS: dict[str | None, Length] = {
    **dict.fromkeys(("listed", "members", "elements", "answers", "numbered"), "first"),
    **dict.fromkeys(("keys", "values", "entries", "keyed_groups"), "first"),
    "joined": "all",
    "zipped": "shortest",
    "range": "range",
}
Form = Literal[
    "function",  # name(a, b)
    "math",  # math's name(a)
    "method",  # a.name(b)
    "statement",  # a.name(b), which gives nothing, so its result must not be used
    "keyed",  # name(a, key=b)
    "mapped",  # name(b(x) for x in a)
    "join",  # b.join(a)
    "entry",  # a[b], or a.get(b, c) where the key may be missing
    "slice",  # a[b:c]
    "prefix",  # a[:b]
    "contains",  # b in a
    "view",  # list(a.name())
    "is_none",  # a is None
    "text",  # the printed form of a
]


class Native(NamedTuple):
    """Python's own way to write a call, where that means the same."""

    form: Form
    when: str
    """A word for each argument, as `slopc.facts.native_builtins` defines them.

    Commas separate alternatives: "string, string string".
    """
    name: str = ""
    """Python's name, if it is not the builtin's."""


class Kept(NamedTuple):
    """It reads or writes a value that is kept under its first `keys` arguments."""

    keys: int
    writes: bool = False


@dataclass(eq=False, repr=False)
class Builtin:
    """A row. Used as a decorator, it puts its function in the table."""

    category: str
    example: str
    """One SLOP expression; a test runs it."""
    _: KW_ONLY
    name: str = ""
    """By default the function's. `def len_` is `len`, which keeps Python's in reach."""
    method: str | None = None
    """Set on a row that exists only as `x.method(...)`, and differs from the function."""
    method_of: Literal["string", "map"] | None = None
    """As a method it wins over a service's method, or over a function kept in the map."""

    # The compiler trusts these, so a builtin that does such a thing must say so.
    calls: Calls | None = None
    """How it calls a function among its arguments. Each call costs one iteration."""
    changes: Changes | None = None
    """What it may do to its first argument."""
    impure: bool = False
    """It reads or changes something besides its arguments: clock, store, log."""
    awaited: bool = False
    """It is an `async def` that makes requests."""
    yields: bool = False
    """It is newer than contract 1, so even a call of it gives way to a host's function."""

    # These only make types, plans, findings and code more precise.
    gives: Gives | None = None
    bounds: tuple[int, int] | None = None
    """The least and the greatest int that it gives."""
    length: Length | None = None
    """Of the new collection that it makes, if not the usual one for what it `gives`."""
    either_order: bool = False
    """Its list and its count may come in either order."""
    native: Sequence[Native] = ()
    comprehension: Literal["map", "filter", "reject", "any", "all"] | None = None
    tests_truth: bool = False
    """It looks only at whether its first argument counts as true."""
    tests_each: bool = False
    """Likewise for each answer, or with no callback for each element."""
    tests_type: bool = False
    kept: Kept | None = None
    parses: bool = False
    """It reads its first argument as a numeral, a pattern or the like, or fails."""
    costly: bool = False
    """Too slow for the checker to try with sample values of each kind."""

    function: Callable[..., Any] = field(init=False)
    awaiting: Callable[..., Any] | None = field(init=False, default=None)
    """Its form for a callback that must be awaited, if `calls` is not enough to make one."""

    def __call__(self, function: F) -> F:
        bare = function.__name__.removesuffix("_")
        if not self.name and not iskeyword(bare):
            function.__name__ = bare
        self.name = self.name or bare
        self.impure |= self.awaited
        self.tests_each |= self.calls in ("until_true", "until_false")
        if not (self.length or self.changes):
            self.length = _USUAL_LENGTHS.get(self.gives)
        self.function = function
        function.__qualname__ = self.method or self.name
        vars(function)["builtin_row"] = self
        (METHOD_ROWS if self.method else BUILTINS).loaded[function.__qualname__] = self
        _BY_PYTHON_NAME.loaded[function.__name__] = self
        return function

    @property
    def calls_back(self) -> bool:
        return self.calls is not None

    @property
    def mutates(self) -> bool:
        return self.changes is not None

    @property
    def adds(self) -> bool:
        return self.changes in ("adds_one", "adds_all")

    @property
    def keeps_elements(self) -> bool:
        """Of a list it gives a list, with none but that one's elements."""
        return self.gives in ("listed", "elements", "part")

    @property
    def never_returns(self) -> bool:
        return self.function.__annotations__.get("return") in (NoReturn, "NoReturn")


builtin = Builtin


class Table(Mapping[str, Builtin]):
    """Rows by name. Looking one up loads no more groups of builtins than it must."""

    def __init__(self) -> None:
        self.loaded: dict[str, Builtin] = {}

    def __getitem__(self, name: str) -> Builtin:
        if name not in self.loaded:
            for group in parts.groups.that_may_hold(name):
                parts.groups.load(group)
                if name in self.loaded:
                    break
        row = self.loaded[name]
        parts.groups.load(row.function.__module__)  # Another thread may be midway.
        return row

    def __iter__(self) -> Iterator[str]:
        """Group by group, whichever of them was loaded first."""
        places = {group: place for place, group in enumerate(parts.groups.GROUPS)}
        for group in places:
            parts.groups.load(group)
        homes = {name: row.function.__module__ for name, row in self.loaded.items()}
        return iter(sorted(homes, key=lambda name: places.get(homes[name], 0)))

    def __len__(self) -> int:
        return len(list(iter(self)))


BUILTINS = Table()
METHOD_ROWS = Table()
_BY_PYTHON_NAME = Table()
CONSTANTS = {
    word: word for word in "string number integer boolean object array".split()
}
NAMESPACES = frozenset(
    "log json base64 url html hash regex time validate random gen store".split()
)


def method_row(name: str) -> Builtin | None:
    """The row that `x.name(...)` calls, with `x` as its first argument."""
    row = BUILTINS.get(name)  # This loads the group in which a differing method stands.
    return METHOD_ROWS.loaded.get(name, row)


def dotted_row(namespace: str, member: str) -> Builtin | None:
    """The row behind `json.parse` and the like."""
    return BUILTINS.get(f"{namespace}_{member}") if namespace in NAMESPACES else None


def namespace_rows(namespace: str) -> dict[str, Builtin]:
    """What a name such as `json` offers, by member."""
    prefix = f"{namespace}_"
    names = BUILTINS if namespace in NAMESPACES else ()
    return {n.removeprefix(prefix): BUILTINS[n] for n in names if n.startswith(prefix)}


def row_spelled(python_name: str) -> Builtin:
    """The row of the function that generated code calls `slop.<python_name>`."""
    if python_name.startswith("__") or python_name not in _BY_PYTHON_NAME:
        raise AttributeError(f"there is no builtin `{python_name}`")
    return _BY_PYTHON_NAME[python_name]
