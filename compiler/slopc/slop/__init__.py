"""The SLOP front end.

Text goes through `scanner`, `layout` and the grammar (`parser`) to a syntax tree;
`modules` gathers the files, and `program` lowers them to the IR.
"""

from slopc.slop.outline import parse_tree
from slopc.slop.program import lower
from slopc.slop.repair import finished, repair
from slopc.slop.scanner import KEYWORDS as _RESERVED

KEYWORDS = (*_RESERVED, "fn", "match", "pass", "pause")
__all__ = ["KEYWORDS", "finished", "lower", "parse_tree", "repair"]
