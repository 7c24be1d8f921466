"""Expressions. Nodes compare by identity, so no node may stand in a tree twice."""

from __future__ import annotations

from dataclasses import dataclass
from typing import TYPE_CHECKING, Literal, NamedTuple

from slop_runtime.schemas.shapes import RecordShape, Shape
from slopc.ir.frozen import Frozen, node
from slopc.source.ranges import Span

if TYPE_CHECKING:
    from slopc.ir.statements import Block

Scalar = None | bool | int | float | str
BinaryOperator = Literal["+", "-", "*", "/", "%", "**"]
CompareOperator = Literal["==", "!=", "<", "<=", ">", ">=", "in", "not in"]


class RuntimeName(NamedTuple):
    """A name that the generated module imports, such as ("slop_runtime.flow", "Agent")."""

    module: str
    name: str


@dataclass(eq=False)
class Var:
    """One variable. Two variables of the same name are two objects.

    It belongs to the function in which a parameter, `Assign`, `Def`, loop, pattern or
    handler binds it. `Update` binds nothing, so it can reach an outer variable.
    """

    name: str
    span: Span
    fallback: Expr | None = None
    """What a read gives until the first assignment has run: a `Name` of an outer
    function, a `BuiltinRef`, a `HostName` or a `Const`."""
    declared: RuntimeName | Shape | None = None
    """The type of a parameter or variable that always holds that type."""
    invented: bool = False
    """The compiler chose the name, so it is the one to give way in a clash."""


@node
class BaseNode(Frozen):
    span: Span


class BaseExpr(BaseNode):
    pass


@node
class Const(BaseExpr):
    value: Scalar


@node
class Name(BaseExpr):
    var: Var
    maybe_unset: bool = False
    """Set by name resolution: the value may be the host's, or missing."""


@node
class BuiltinRef(BaseExpr):
    """A row of the builtin table, by its name in SLOP."""

    name: str
    unless_global: bool = False
    """It is read as a value, so data that the host gives under this name comes first."""


@node
class HostName(BaseExpr):
    """A name that the program leaves to the host. Without `default` it must be supplied."""

    name: str
    default: str | None = None


@node
class Template(BaseExpr):
    """Interpolation: the printed forms of the parts, joined."""

    parts: tuple[Expr, ...]


@node
class ListLiteral(BaseExpr):
    items: tuple[Expr, ...]


@node
class SetLiteral(BaseExpr):
    items: tuple[Expr, ...]


@node
class MapLiteral(BaseExpr):
    entries: tuple[tuple[Expr, Expr], ...]


@node
class SchemaRef(BaseExpr):
    """A fixed schema, given to a call. It is never stored in a variable."""

    shape: Shape


@node
class Unary(BaseExpr):
    operator: Literal["-", "+", "not"]
    operand: Expr


@node
class Binary(BaseExpr):
    operator: BinaryOperator
    left: Expr
    right: Expr


@node
class Compare(BaseExpr):
    """`first`, then one or more (operator, operand) links, chained as in Python."""

    first: Expr
    links: tuple[tuple[CompareOperator, Expr], ...]


@node
class Logical(BaseExpr):
    operator: Literal["and", "or"]
    operands: tuple[Expr, ...]


@node
class Truthy(BaseExpr):
    """A condition decided by `test`, which agrees with Python on scalars."""

    value: Expr
    test: RuntimeName


@node
class Conditional(BaseExpr):
    test: Expr
    then: Expr
    otherwise: Expr


@node
class Field(BaseExpr):
    base: Expr
    name: str
    optional: bool = False


@node
class Index(BaseExpr):
    base: Expr
    index: Expr
    optional: bool = False


@node
class Slice(BaseExpr):
    base: Expr
    start: Expr | None
    stop: Expr | None
    step: Expr | None


@node
class Clause(BaseNode):
    """`for targets in source if ...`.

    Two or more targets unpack each item, unless `indexed` makes them index and item.
    """

    targets: tuple[Var, ...]
    source: Expr
    indexed: bool = False
    conditions: tuple[Expr, ...] = ()


@node
class Comprehension(BaseExpr):
    """Builds a list, set or map, or folds its elements as the builtin `kind` does.

    Only the pipelines pass makes folds: `any` and `all` stop early.
    """

    kind: Literal["list", "set", "map", "any", "all"]
    clauses: tuple[Clause, ...]
    key: Expr | None
    element: Expr


@node
class Parameter(BaseNode):
    """`default` is evaluated inside the function, on every call that needs it."""

    var: Var
    default: Expr | None = None


class AgentContract(NamedTuple):
    """The `===INPUT===` and `===OUTPUT===` of a script that a program runs."""

    input_shape: Shape | None
    output_shape: Shape | None


@node
class Function(BaseExpr):
    """A lambda (no name, and a body of one `Return`), or what a `Def` binds.

    The body returns its result explicitly; running off the end gives none.
    """

    name: str | None
    parameters: tuple[Parameter, ...]
    body: Block
    keeps: tuple[Var, ...] = ()
    """Variables that stay this function's own, though a nested one may assign them."""
    agent: AgentContract | None = None
    """Set on a whole script or flow that the program runs. Its one parameter is its input,
    what it emits goes to its caller, and a `Stop` ends it alone. Only the runtime calls it."""


@node
class Call(BaseExpr):
    callee: Expr
    args: tuple[Expr, ...]
    kwargs: Keywords = ()


@node
class MethodCall(BaseExpr):
    """`receiver.name(...)`; with `optional`, none when the receiver is none."""

    receiver: Expr
    name: str
    args: tuple[Expr, ...]
    kwargs: Keywords = ()
    optional: bool = False


@node
class Pause(BaseExpr):
    reason: Expr | None
    schema: Expr | None = None
    """What the answer must fit: a `SchemaRef`, unless it is only known at run time."""


class Cost(NamedTuple):
    """The most that one `RuntimeCall` can spend."""

    llm_calls: int = 0
    """Model calls as the source shows them."""
    llm_requests: int = 0
    """Model calls with the tool turns and retries that the source asks for."""
    service_calls: tuple[tuple[str, int], ...] = ()
    """Beside model calls, these are the tools that the model is offered."""
    model: str | None = None


@node
class RuntimeCall(BaseExpr):
    """A call into the runtime that prints as it stands.

    The callee is an imported name, or the method `name` of an object. Each `Function`
    among the arguments, or `Name` of one, is left to the runtime to call.
    """

    callee: RuntimeName | RuntimeAttribute
    args: tuple[Expr, ...] = ()
    kwargs: Keywords = ()
    awaited: bool = False
    returns: (
        Literal["any", "none", "bool", "int", "str"] | RuntimeName | RecordShape
    ) = "any"
    cost: Cost = Cost()
    awaits_at_most: int | None = None
    """Each function passed to this call starts at most this many calls whose `cost`
    has model calls. None sets no such cap."""
    shortcut: Expr | None = None
    """Gives the same value, once the variables in it are assigned. Name resolution puts it
    in the call's place where they are sure to be, and drops it elsewhere."""
    offers: Keywords = ()
    """Maps of variables. Name resolution adds each to `kwargs`, less the variables that
    cannot have been assigned, unless none is left. One that has not been is `UNSET`."""


@node
class RuntimeAttribute(BaseExpr):
    """`base.name` in Python, where `base` is an object of the runtime."""

    base: Expr
    name: str
    returns: Literal["any", "bool", "int", "str"] = "any"


@node
class RuntimeValue(BaseExpr):
    """An imported constant."""

    name: RuntimeName


@node
class RunRef(BaseExpr):
    """The run: `rt`."""


# The front ends never make the nodes below; name resolution does.


@node
class BuiltinCall(BaseExpr):
    """`method` is the name as written in `x.method(...)`, where `x` is `args[0]`."""

    name: str
    args: tuple[Expr, ...]
    kwargs: Keywords = ()
    method: str | None = None


@node
class ServiceCall(BaseExpr):
    """`service.method(...)` on a host name. `llm`, `models` and `tools` are among them."""

    service: str
    method: str
    args: tuple[Expr, ...]
    kwargs: Keywords = ()

    @property
    def full_name(self) -> str:
        """As requests, the plan and declarations have it."""
        return f"{self.service}.{self.method}"


@node
class IsUnset(BaseExpr):
    """Whether a variable has not been assigned yet."""

    var: Var


@node
class Steps(BaseExpr):
    """Evaluates each step into its variable, then `result`, which may read them."""

    steps: tuple[tuple[Var, Expr], ...]
    result: Expr


# A closed union lets mypy prove a `match` exhaustive. At run time the base class says the
# same to `isinstance`, in one step.
if TYPE_CHECKING:
    Expr = (
        Const
        | Name
        | BuiltinRef
        | HostName
        | Template
        | ListLiteral
        | SetLiteral
        | MapLiteral
        | SchemaRef
        | Unary
        | Binary
        | Compare
        | Logical
        | Truthy
        | Conditional
        | Field
        | Index
        | Slice
        | Comprehension
        | Function
        | Call
        | MethodCall
        | Pause
        | RuntimeCall
        | RuntimeAttribute
        | RuntimeValue
        | RunRef
        | BuiltinCall
        | ServiceCall
        | IsUnset
        | Steps
    )
else:
    Expr = BaseExpr

Keywords = tuple[tuple[str, Expr], ...]
