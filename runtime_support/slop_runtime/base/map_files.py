"""Reads `agent.py.map`, which holds no absolute position and so merges as the source does.

    slopc source map 1
    file agent.slop
    | # A row for each line of the source, in order.
    main:5f1c02aa 0:1 2:9| total = price(order)

Before the `|` stand the line's *pieces*, with `;` between them. A piece is a Python
statement, named by its function and a checksum of its content. Each pair after the name
is one of its nodes, counted breadth first, and that node's column in the source.

A statement that comes from several lines is cut into pieces, so that an edit to one line
changes one row. Pieces with equal names are matched in order; where the source has
another order than the Python, each name ends in `#` and its rank.
"""

import ast
import re
import zlib
from collections import defaultdict
from collections.abc import Callable, Iterator
from typing import NamedTuple

from slop_runtime.base.excerpts import source_lines
from slop_runtime.base.map_tables import Range, Site, Table, table_of

HEADER = "slopc source map 1"
FILE = "file "
_PIECE = re.compile(r"(\S+?:[0-9a-f]{8})(?:#(\d{1,9}))?((?: \d{1,9}:\d{1,9})*)")
_FUNCTIONS = (ast.FunctionDef, ast.AsyncFunctionDef)
_HAVE_OWN_PIECES = (ast.stmt, ast.excepthandler, ast.match_case)
_CAN_FAIL = (ast.Call, ast.Subscript, ast.Attribute, ast.BinOp, ast.Raise, ast.Assert)


class Piece(NamedTuple):
    name: str
    nodes: list[ast.AST]
    statement: ast.AST


def _parts(node: ast.AST) -> list[ast.AST]:
    """A node's children, less its blocks and its annotation, which never runs."""
    annotation = getattr(node, "annotation", None) or getattr(node, "returns", None)
    return [
        child
        for child in ast.iter_child_nodes(node)
        if child._fields and child is not annotation
        if not isinstance(child, _HAVE_OWN_PIECES)
    ]


def nodes_of(node: ast.AST) -> list[ast.AST]:
    nodes = [node]
    for each in nodes:
        nodes += _parts(each)
    return nodes


def can_fail(statement: ast.AST) -> bool:
    """Such a statement always has a piece, so one that has none was changed."""
    match statement:
        case ast.Assign(
            value=ast.Call(ast.Attribute(ast.Name("rt"), "service" | "function"))
        ):
            return False  # It only names the service, and no line of the source is its own.
    return any(isinstance(node, _CAN_FAIL) for node in nodes_of(statement))


def is_main(node: ast.AST) -> bool:
    """Its place is the start of the source, unless a row gives another."""
    return isinstance(node, ast.AsyncFunctionDef) and node.name == "main"


def range_of(node: ast.AST) -> Range:
    """A function's place is the start of its `def`, which holds no other code."""
    assert isinstance(node, (ast.expr, ast.stmt))
    if isinstance(node, _FUNCTIONS):
        return node.lineno, 0, node.lineno, 0
    return node.lineno, node.col_offset, node.end_lineno or 0, node.end_col_offset or 0


def _label(node: ast.AST) -> str:
    """What a node says by itself, in words that all versions of Python agree on."""
    if isinstance(node, ast.Constant):
        return hex(node.value) if type(node.value) is int else ascii(node.value)
    operators = getattr(node, "ops", None) or [getattr(node, "op", node)]
    words = [getattr(node, field, None) for field in ("id", "attr", "arg", "name")]
    return " ".join([*(type(op).__name__ for op in operators), *filter(None, words)])


def _opening(node: ast.AST) -> list[ast.AST]:
    """What stands before the first bracket, such as `reply = await rt.llm.call`."""
    nodes = [node]
    for each in nodes:
        if isinstance(each, ast.Call):
            nodes.append(each.func)
        elif isinstance(each, (ast.stmt, ast.Await, ast.Attribute)):
            nodes += [n for n in _parts(each) if not isinstance(n, ast.Constant)]
    return nodes


def _checksum(outer: int, kind: str, nodes: list[ast.AST]) -> int:
    return zlib.crc32("\n".join([kind, *map(_label, nodes)]).encode(), outer)


def statements(tree: ast.Module) -> Iterator[tuple[str, ast.AST]]:
    """Each `def` and each statement in one, in order, with the name of its function."""
    waiting: list[tuple[str, ast.AST]]
    waiting = [
        ("", node) for node in reversed(tree.body) if isinstance(node, _FUNCTIONS)
    ]
    while waiting:
        function, node = waiting.pop()
        function = node.name if isinstance(node, _FUNCTIONS) else function
        yield function, node
        inner = [
            n for n in ast.iter_child_nodes(node) if isinstance(n, _HAVE_OWN_PIECES)
        ]
        waiting += [(function, child) for child in reversed(inner)]


def pieces(
    tree: ast.Module, stays_whole: Callable[[Piece], bool]
) -> dict[str, list[Piece]]:
    """The module's pieces by name. One that does not stay whole is cut at its root."""
    found = defaultdict(list)
    for function, statement in statements(tree):
        waiting = [(0, statement)]
        while waiting:
            outer, node = waiting.pop()
            nodes = nodes_of(node)
            name = f"{function}:{_checksum(outer, 'whole', nodes):08x}"
            if not stays_whole(piece := Piece(name, nodes, statement)):
                root = _checksum(outer, "root", _opening(node))
                piece = Piece(f"{function}:{root:08x}", [node], statement)
                waiting += [(root, part) for part in reversed(_parts(node))]
            found[piece.name].append(piece)
    return found


class _Mention(NamedTuple):
    rank: int
    sites: dict[int, Site]


def _mentions(
    rows: list[str], texts: dict[str, list[str]]
) -> dict[str, list[_Mention]]:
    """Also fills `texts`, with the lines of each source file."""
    mentions = defaultdict(list)
    file = None
    for row in filter(None, rows):
        named, bar, text = row.partition("|")
        if row.startswith(FILE):
            file = row.removeprefix(FILE)
            texts[file] = []
            continue
        if file is None or not bar:
            # Perhaps the mark of a conflict. The rows after it cannot be counted.
            raise ValueError(f"not a row: {row}")
        texts[file].append(text[1:])
        for found in _PIECE.finditer(named):
            pairs = (map(int, pair.split(":")) for pair in found[3].split())
            sites = {node: (file, len(texts[file]), column) for node, column in pairs}
            mentions[found[1]].append(_Mention(int(found[2] or 0), sites))
    return mentions


def read(map_text: str, code: bytes) -> Table:
    """The places of the pieces that match. Raises ValueError if this is not a map."""
    header, *rows = source_lines(map_text)
    if header != HEADER:
        raise ValueError("not a source map")
    texts: dict[str, list[str]] = {}
    mentions = _mentions(rows, texts)
    tree = ast.parse(code)
    places: dict[Range, Site] = {
        range_of(node): (file, 1, 1)
        for node in filter(is_main, tree.body)
        for file in list(texts)[:1]
    }
    matched = set()
    for name, alike in pieces(tree, lambda piece: piece.name in mentions).items():
        ranked = sorted(mentions.get(name, ()), key=lambda mention: mention.rank)
        ranks = [mention.rank for mention in ranked]
        if ranks in ([0] * len(alike), [*range(1, len(alike) + 1)]):
            for piece, mention in zip(alike, ranked):
                matched.add(piece.statement)
                for number, node in enumerate(piece.nodes):
                    if number in mention.sites and isinstance(
                        node, (ast.expr, ast.stmt)
                    ):
                        places[range_of(node)] = mention.sites[number]
    table = table_of(places, texts)
    table["unmatched"] = {
        line
        for _, statement in statements(tree)
        if statement not in matched and can_fail(statement)
        for node in nodes_of(statement)
        if isinstance(node, ast.expr)
        for line in range(node.lineno, (node.end_lineno or 0) + 1)
    }
    return table
