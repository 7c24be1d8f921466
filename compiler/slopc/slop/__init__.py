"""The SLOP front end.

Text goes through `scanner`, `layout` and the grammar (`parser`) to a syntax tree;
`modules` gathers the files, and `program` lowers them to the IR.
"""

from slopc.slop.outline import parse_tree
from slopc.slop.program import lower
from slopc.slop.repair import repair

__all__ = ["lower", "parse_tree", "repair"]
