"""Where Python's own operation means the same as the program's, given the types.

It must fail in the same cases too; the runtime puts its errors in the helper's words.
"""

from typing import Literal

from slopc import ir
from slopc.facts.inference import types as t
from slopc.facts.inference.builtin_rules import SMALL_COUNT
from slopc.facts.inference.expressions import ERROR_TEXTS
from slopc.facts.inference.types import Type
from slopc.facts.program import Facts
from slopc.passes.purity import constant_key, is_plain, row_of
from slopc.passes.variables import Variables

Access = Literal["subscript", "get", "attribute"]
_LOOSE = (
    ir.ListLiteral,
    ir.MapLiteral,
    ir.SetLiteral,
    ir.Comprehension,
    ir.Binary,
    ir.Conditional,
    ir.Logical,
    ir.Steps,
)
_SINGLE_KINDS = (t.INT, t.FLOAT, t.STR, t.BOOL)
_ORDERINGS = ("<", "<=", ">", ">=")


class Natives:
    def __init__(self, facts: Facts, variables: Variables) -> None:
        self._wording_shows = variables.reads_error_text()
        self.facts = facts
        self.type_of = facts.type_of
        self.checked_afterwards: set[ir.Binary] = set()
        """Filled by the guards: arithmetic whose statement checks the result's size."""

    def holds(self, node: ir.Expr, kinds: int) -> bool:
        """Whether the value is of these kinds, in a way that mypy can see as well."""
        value = self.type_of(node)
        if not value.only(kinds):
            return False
        with_default = (
            isinstance(node, ir.BuiltinCall) and row_of(node).gives == "entry"
        )
        if not value.cells or not (with_default or isinstance(node, _LOOSE)):
            return True
        if isinstance(node, ir.Comprehension) and node.kind == "list":
            if isinstance(node.element, (ir.Name, ir.Field, ir.Index, ir.Call)):
                return True
        # mypy makes `object` of mixed content that has no annotation to go by.
        store = self.facts.store
        content = store.values(value) if value.kinds & t.MAP else store.elements(value)
        return len(value.cells) == 1 and content.kinds in _SINGLE_KINDS

    def prints_itself(self, node: ir.Expr) -> bool:
        value = self.type_of(node)
        is_short = value.growth <= t.PRINTABLE_GROWTH and not value.long
        return (value.only(t.STR | t.INT) and is_short) or self._is_caught(node)

    def _is_caught(self, node: ir.Expr) -> bool:
        return self.facts.typed and self.facts.variables.is_caught(node)

    # Entries and elements

    def entry(self, base: ir.Expr, key: str | None) -> Access | None:
        """How to read a map's entry; `key` is None when it is not a constant."""
        value = self.type_of(base)
        if not self.holds(base, t.MAP):
            return None
        if any(cell.open and key not in cell.declared for cell in value.cells):
            return None
        return "subscript" if self.facts.store.has_key(value, key) else "get"

    def access(self, node: ir.Field | ir.Index) -> Access | None:
        if isinstance(node, ir.Field):
            if self._is_caught(node.base) and node.name in ERROR_TEXTS:
                return "attribute"
            return self.entry(node.base, node.name)
        if self.holds(node.base, t.LIST) or self.holds(node.base, t.STR):
            plain = not node.optional and self.holds(node.index, t.INT)
            return "subscript" if plain else None
        return self.entry(node.base, constant_key(node.index))

    def insists_on(self, node: ir.Field | ir.Index, later: ir.Expr | None) -> bool:
        """Whether an entry that must not be none can be read by subscript.

        A missing one then fails in other words, and before `later` is evaluated.
        """
        return (
            not self._wording_shows
            and self.access(node) == "get"
            and not any(cell.open for cell in self.type_of(node.base).cells)
            and (later is None or is_plain(later))
        )

    def stores(self, target: ir.Field | ir.Index) -> bool:
        if self.holds(target.base, t.MAP):
            return True
        indexed = isinstance(target, ir.Index) and self.holds(target.index, t.INT)
        return indexed and self.holds(target.base, t.LIST)

    def slices(self, node: ir.Slice) -> bool:
        ends = (end for end in (node.start, node.stop, node.step) if end is not None)
        return (
            (self.holds(node.base, t.LIST) or self.holds(node.base, t.STR))
            and all(self.holds(end, t.INT) for end in ends)
            and (node.step is None or _is_never_zero(self.type_of(node.step)))
        )

    # Operators

    def _number(self, node: ir.Expr, later: ir.Expr | None = None) -> Type | None:
        """The operand's numbers, if all else that it can be is none, which fails anyway."""
        value = self.type_of(node)
        if value.only(t.NUMBER):
            return value
        if not value.only(t.NUMBER | t.NONE) or value.only(t.NONE):
            return None
        if isinstance(node, (ir.Field, ir.Index)):
            if not self.insists_on(node, later):
                return None
        elif isinstance(node, ir.BuiltinCall):
            if row_of(node).gives != "element" or row_of(node).calls_back:
                return None
        elif not isinstance(node, (ir.Name, ir.Call)):
            return None
        return value.without_none()

    def operator(self, node: ir.Binary) -> str | None:
        """Python's operator for arithmetic on numbers."""
        a, b = self._number(node.left, node.right), self._number(node.right)
        if a is None or b is None:
            return None
        whole = a.only(t.INT) and b.only(t.INT)
        fractional = a.only(t.FLOAT) or b.only(t.FLOAT)
        bounded = self.type_of(node).growth < t.RUNAWAY_GROWTH
        bounded = bounded or node in self.checked_afterwards
        match node.operator:
            case "+" | "-":
                slow = min(a.growth, b.growth) < t.RUNAWAY_GROWTH - 1
                return node.operator if bounded or slow else None
            case "*":
                return "*" if bounded else None
            case "/" if fractional:
                return "/"
            case "/" | "%" if whole and a.low >= 0 and b.low >= 0:
                return "//" if node.operator == "/" else "%"
            case "**" if whole and b.low >= 0 and bounded:
                return "**"
        return None

    def is_divisibility_test(self, node: ir.Compare) -> bool:
        """Whether a remainder is zero does not depend on the rule for signs."""
        match node.first, node.links:
            case ir.Binary(operator="%") as left, [("==" | "!=", ir.Const(value=zero))]:
                whole = self.holds(left.left, t.INT) and self.holds(left.right, t.INT)
                return whole and type(zero) is int and zero == 0
        return False

    def joins_text(self, node: ir.Expr) -> bool:
        is_sum = isinstance(node, ir.Binary) and node.operator == "+"
        return is_sum and isinstance(node, ir.Binary) and self.holds(node.left, t.STR)

    def is_concatenation(self, node: ir.Expr) -> bool:
        return isinstance(node, ir.Template) or self.joins_text(node)

    def added_to_likely_text(self, value: ir.Expr, var: ir.Var) -> list[ir.Expr]:
        """`a` and `b`, in `var + a + b` or "{var}{a}{b}", if any of this is text.

        Only a variable that one function has to itself can grow in place.
        """
        parts: list[ir.Expr] = []
        while isinstance(value, ir.Binary) and value.operator == "+":
            parts.insert(0, value.right)
            value = value.left
        if isinstance(value, ir.Template) and not parts:
            written = (p for p in value.parts if constant_key(p) != "")
            value, *parts = [*written] or [value]
        match value:
            case ir.Name(maybe_unset=False) if value.var is var:
                hints = [*parts, *self.facts.origins(value)]
                likely = any(self.type_of(each).only(t.STR) for each in hints)
                alone = self.facts.order.changes_in_order(var)
                return (
                    parts if likely and alone and self.type_of(value).may(t.STR) else []
                )
        return []

    def adds_items(self, node: ir.Binary) -> bool:
        """`xs + [a]` grows no faster than the loop around it runs."""
        return (
            node.operator == "+"
            and isinstance(node.right, ir.ListLiteral)
            and self.type_of(node.left).only(t.LIST)
            and is_plain(node.right)
        )

    def repeats_literal(self, node: ir.Binary) -> bool:
        count, left = self.type_of(node.right), node.left
        if node.operator != "*" or not count.only(t.INT):
            return False
        if isinstance(left, ir.Const) and isinstance(left.value, str):
            return count.high <= SMALL_COUNT and count.low > -t.EXACT_RANGE >> 2
        return False

    def comparison(self, operator: str, left: ir.Expr, right: ir.Expr) -> str | None:
        """Python's operator, where it gives the same answer."""
        a, b = self.type_of(left), self.type_of(right)
        if operator in _ORDERINGS:
            numbers = self._number(left, right) and self._number(right)
            if numbers and not a.kinds & b.kinds & t.NONE:
                return operator
            alike = any(a.only(k) and b.only(k) for k in (t.STR, t.INT | t.DECIMAL))
            return operator if alike else None
        if operator in ("in", "not in"):
            return operator if self.finds(left, right) else None
        if isinstance(left, ir.Const) and isinstance(right, ir.Const):
            return None
        if isinstance(right, ir.Const) and not isinstance(
            left, (*_LOOSE[:4], ir.Template)
        ):
            singleton = right.value is None or (b.only(t.BOOL) and a.may(t.BOOL))
            if singleton and self.facts.typed and not isinstance(left, ir.Function):
                return "is" if operator == "==" else "is not"
        for one, constant in ((a, right), (b, left)):
            if (
                isinstance(constant, ir.Const)
                and one.words
                and constant.value not in one.words
            ):
                return None
        return operator if _equal_alike(a, b) or _equal_alike(b, a) else None

    def finds(self, item: ir.Expr, container: ir.Expr) -> bool:
        """Whether Python's `in` will do. In a map it does once the item is a key."""
        value, where = self.type_of(item), self.type_of(container)
        if where.only(t.MAP):
            return True
        if where.only(t.STR):
            return value.only(t.STR)
        if not (where.only(t.LIST) or where.only(t.SET)):
            return False
        elements = self.facts.elements(container)
        if value.may(t.FLOAT) and elements.may(t.FLOAT):
            if not isinstance(item, ir.Const):  # Python finds a NaN by its identity.
                return False
        if (
            elements.words
            and isinstance(item, ir.Const)
            and item.value not in elements.words
        ):
            return False
        return _equal_alike(value, elements) or (
            where.only(t.LIST) and _equal_alike(elements, value)
        )

    def can_fail(self, node: ir.Expr) -> bool:
        """False only for an expression that always gives a value and changes nothing."""
        match node:
            case ir.Const():
                return False
            case ir.Name():
                return node.maybe_unset
            case ir.Field():
                safe = self.access(node) is not None
            case ir.Index():
                safe = self.holds(node.base, t.MAP) and self.holds(node.index, t.STR)
            case ir.Template() | ir.Binary() if self.is_concatenation(node):
                facts, pieces = self.facts, ir.children(node)
                guarded = node in facts.self_feeding or node in facts.doubling
                safe = not guarded and all(map(self.prints_itself, pieces))  # type: ignore[arg-type]
            case ir.Binary():
                operands = (self.type_of(node.left), self.type_of(node.right))
                # A long integer overflows where it meets a float.
                safe = self.operator(node) is not None and (
                    all(
                        v.only(t.NUMBER) and v.growth < t.PARSED_GROWTH
                        for v in operands
                    )
                    or all(v.only(t.INT) for v in operands)
                )
                safe = safe and node not in self.checked_afterwards
                safe = safe and (node.operator in "+-*" or _is_never_zero(operands[1]))
            case ir.Compare(first=first, links=[(operator, second)]):
                kinds = self.type_of(first).kinds | self.type_of(second).kinds
                safe = self.comparison(operator, first, second) is not None and not (
                    operator in _ORDERINGS and kinds & t.NONE
                )
            case ir.MapLiteral():
                safe = all(self.holds(key, t.STR) for key, _ in node.entries)
            case ir.SetLiteral():
                safe = self.facts.elements(node).kinds in (t.STR, t.INT)
            case ir.Unary():
                safe = node.operator == "not" or self.holds(node.operand, t.NUMBER)
            case ir.BuiltinCall(args=[sized], kwargs=[], method=None) if (
                row_of(node).gives == "size"
            ):
                safe = self.holds(sized, t.STR | t.LIST | t.MAP | t.SET)
            case ir.BuiltinCall(args=[number], kwargs=[], method=None) if (
                row_of(node).gives == "magnitude"
            ):
                safe = self.holds(number, t.NUMBER)
            case _:
                safe = isinstance(node, (ir.Logical, ir.Conditional, ir.ListLiteral))
        parts = (child for child in ir.children(node) if isinstance(child, ir.Expr))
        return not safe or any(map(self.can_fail, parts))


def _is_never_zero(value: Type) -> bool:
    return value.only(t.INT) and (value.low > 0 or value.high < 0)


def _equal_alike(one: Type, other: Type) -> bool:
    """Python's `==` differs in taking bools for numbers, and floats to their last bit."""
    one = one.without_none()
    if one.only(t.STR):
        return other.may(t.STR)
    if one.only(t.NUMBER | t.DECIMAL):
        both = one.kinds | other.kinds
        as_written = both & t.FLOAT and both & t.DECIMAL
        is_number = bool(other.kinds & (t.NUMBER | t.DECIMAL))
        return is_number and not other.may(t.BOOL) and not as_written
    return one.only(t.BOOL) and other.only(t.BOOL)
