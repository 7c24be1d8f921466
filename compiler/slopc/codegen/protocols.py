"""Declares a `Protocol` for each declared service and function, with what the program calls."""

import libcst as cst

from slopc import ir
from slopc.codegen import comments, syntax
from slopc.codegen.imports import RUNTIME, Imports
from slopc.codegen.names import Names, python_name, unused
from slopc.codegen.records import Records
from slopc.codegen.syntax import Expression, Statement, Syntax
from slopc.facts.model_calls import ModelCalls
from slopc.facts.program import Facts

_ELLIPSIS = cst.SimpleStatementSuite([cst.Expr(cst.Ellipsis())])


def _used_calls(facts: Facts) -> list[ir.Signature]:
    """In the order of their declarations. A service that is a value may get any call."""
    tree, models = facts.tree, ModelCalls(facts)
    declared = tree.module.declared
    used = {call.full_name for call in tree.nodes(ir.ServiceCall)}
    for call in tree.nodes(ir.ServiceCall) if declared.calls else ():
        for tools in (models.tools(call), models.called_tools(call)):
            names = declared.calls if tools.unknown else tools.names
            used.update(name for name in names if "." in name)
    for read in tree.nodes(ir.HostName):
        parent = tree.parent[read]
        used.add(
            f"{read.name}.{parent.name}" if type(parent) is ir.Field else read.name
        )
    return [each for each in declared.calls.values() if used & {each.name, each.owner}]


def _python_names(words: list[str], unavailable: set[str]) -> dict[str, str]:
    """Words that Python can spell keep their names."""
    names: dict[str, str] = {}
    for word in sorted(words, key=lambda word: not syntax.is_identifier(word)):
        name = word if syntax.is_identifier(word) else python_name(word)
        name = f"{name}_" if name in unavailable else name
        names[word] = unused(name, unavailable, names.values())
    return names


def parameter_names(signature: ir.Signature) -> dict[str, str]:
    return _python_names(list(signature.parameters), {"self"})


class Protocols:
    def __init__(
        self,
        facts: Facts,
        build: Syntax,
        names: Names,
        imports: Imports,
        records: Records,
    ) -> None:
        tree = facts.tree
        self._build = build
        self._names = names
        self._imports = imports
        self._records = records
        self._calls: dict[str, list[ir.Signature]] = {}
        for signature in _used_calls(facts):
            self._calls.setdefault(signature.owner, []).append(signature)
        read = {node.name for node in tree.nodes(ir.HostName)}
        self._values = [
            v for v in tree.module.declared.values.values() if v.name in read
        ]
        self._variables: dict[str, str] = {}
        for owner, (first, *_) in self._calls.items():
            name = python_name(owner)
            name = f"{name}_{_kind(first)}" if name in names.taken else name
            self._variables[owner] = unused(name, names.taken)
            names.taken.add(self._variables[owner])
        self._classes: dict[str, str] = {}
        self._attributes: dict[str, str] = {}
        self._wanted: set[str] = set()

    def declare(self) -> None:
        """The records come first, so that they keep their names."""
        for value in self._values:
            self._records.schema(value.shape)
        for calls in self._calls.values():
            for signature in calls:
                for shape in (*signature.parameters.values(), signature.result):
                    self._records.schema(shape)
        for owner, calls in self._calls.items():
            name = self._records.class_name(owner, _kind(calls[0]).title(), shortest=1)
            self._classes[owner] = name
            self._records.declarations.append(self._protocol(name, calls))

    def callee(self, signature: ir.Signature) -> Expression:
        self._wanted.add(signature.owner)
        owner = cst.Name(self._variables[signature.owner])
        if signature.method is None:
            return owner
        return self._build.attribute(owner, self._attributes[signature.name])

    def opened(self, function: cst.FunctionDef) -> cst.FunctionDef:
        """A function at module level, just printed, with the variables that it calls."""
        opening: list[Statement] = []
        for owner, calls in self._calls.items():
            if owner in self._wanted:
                given = syntax.string(owner), cst.Name(self._classes[owner])
                value = self._build.method(cst.Name("rt"), _kind(calls[0]), *given)
                target = cst.Name(self._variables[owner])
                opening.append(syntax.line(syntax.assign(target, value)))
        self._wanted.clear()
        assert isinstance(function.body, cst.IndentedBlock)
        body = comments.prepend(opening, function.body, apart=True)
        return function.with_changes(body=body)

    def table(self) -> dict[str, Expression]:
        """The `declared` of the module's `Program`."""
        classes: dict[str, Expression] = {
            owner: cst.Name(name) for owner, name in self._classes.items()
        }
        return classes | {v.name: self._records.schema(v.shape) for v in self._values}

    def _protocol(self, name: str, calls: list[ir.Signature]) -> Statement:
        base = self._imports.typing("Protocol")
        words = [each.method for each in calls if each.method is not None]
        hidden = {word for word in words if word.startswith("_")}
        attributes = _python_names(words, self._records.class_names | hidden)
        self._attributes |= {f"{calls[0].owner}.{k}": v for k, v in attributes.items()}
        # In the class, a method called `list` hides Python's own.
        hiding = set(attributes.values()) - self._names.taken
        self._names.taken |= hiding
        methods = [self._method(each) for each in calls]
        self._names.taken -= hiding
        return cst.ClassDef(cst.Name(name), cst.IndentedBlock(methods), [cst.Arg(base)])

    def _method(self, signature: ir.Signature) -> cst.FunctionDef:
        names, schema = parameter_names(signature), self._records.schema
        parameters = [cst.Param(cst.Name("self"))]
        default: Expression | None = None
        for word, shape in signature.parameters.items():
            if word not in signature.required:
                default = cst.Name("None")
            elif (
                default is not None
            ):  # Python has no required one after an optional one.
                default = cst.Ellipsis()
            kind = cst.Annotation(schema(shape))
            parameters.append(cst.Param(cst.Name(names[word]), kind, default=default))
        attribute = self._attributes.get(signature.name, "__call__")
        renamed = [(v, syntax.string(k)) for k, v in names.items() if k != v]
        written = (
            [signature.method] if signature.method not in (None, attribute) else []
        )
        decorators = []
        if written or renamed:
            mark = self._imports.of(RUNTIME, "host_name")
            call = self._build.call(
                mark, [syntax.string(str(w)) for w in written], renamed
            )
            decorators.append(cst.Decorator(call))
        return cst.FunctionDef(
            cst.Name(attribute),
            cst.Parameters(parameters),
            _ELLIPSIS,
            decorators,
            cst.Annotation(schema(signature.result)),
            cst.Asynchronous(),
            leading_lines=comments.lines_above(signature),
        )


def _kind(signature: ir.Signature) -> str:
    return "function" if signature.method is None else "service"
