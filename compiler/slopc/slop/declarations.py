"""Reads `===SERVICES===`: named types, and what the host supplies."""

from collections.abc import Iterable, Iterator
from dataclasses import replace
from typing import Any, NoReturn

from slop_runtime.schemas.shapes import NONE, TYPE_WORDS
from slop_runtime.spec.model_calls import OWN_SERVICES
from slop_runtime.spec.services import spelled_as
from slopc import ir
from slopc.slop import schemas
from slopc.slop.modules import Modules
from slopc.slop.scopes import Notes, Scope
from slopc.slop.sections import File
from slopc.slop.shapes import NotFixed, ShapeReader
from slopc.slop.strings import plain_text
from slopc.slop.syntax import Syntax, Token
from slopc.source import habits
from slopc.source.diagnostics import did_you_mean, fail, quoted
from slopc.source.ranges import Comment
from slopc.source.size_limits import MAX_BRACKET_DEPTH

_NOT_TYPE_NAMES = frozenset([*TYPE_WORDS, "enum"])
Comments = tuple[str, ...]


class Declarations:
    """A file sees its own and, unqualified, those of the files that it uses."""

    def __init__(self, modules: Modules, notes: Notes) -> None:
        self._modules = modules
        self._notes = notes
        self._calls: dict[str, ir.Signature] = {}
        self._values: dict[str, ir.Named] = {}
        self._owners: dict[str, tuple[str, ir.Span]] = {}
        self._types: dict[Syntax, ir.Named] = {}
        self._begun: list[Syntax] = []
        self._sights: dict[File, Sight] = {}
        files = modules.files_seen_from(modules.main)
        self._lines = {
            line: (file, comments)
            for file in reversed(files)
            for line, comments in _with_comments(file.declarations)
        }
        for line, (file, comments) in self._lines.items():
            if line.kind == "named_type":
                self.named_type(line)
                self.sight(file).definition(line.token.text, line.span)
            elif line.kind == "signature":
                self._add_call(line, comments, self.sight(file))
            else:
                self._add_value(line, comments, self.sight(file))
        self.all = ir.Declared(self._calls, self._values, tuple(self._types.values()))

    def sight(self, file: File) -> "Sight":
        if file not in self._sights:
            seen = self._modules.files_seen_from(file)
            self._sights[file] = Sight(self, self._notes, seen)
        return self._sights[file]

    def sight_at(self, line: Syntax) -> "Sight":
        return self.sight(self._lines[line][0])

    def named_type(self, line: Syntax) -> ir.Named:
        if line in self._types:
            return self._types[line]
        word, written = line.children
        if word.text in _NOT_TYPE_NAMES or not word.text.isidentifier():
            fail("S307", f"`{word.text}` cannot be the name of a type", word.span)
        if line in self._begun:
            hint = "write `any` where it comes back"
            fail("S307", f"the type `{word.text}` contains itself", word.span, hint)
        if len(self._begun) >= MAX_BRACKET_DEPTH:
            fail("S107", f"types nest at most {MAX_BRACKET_DEPTH} deep", word.span)
        self._begun.append(line)
        shape = self.sight_at(line).shape(written, word.text, "SERVICES")
        self._begun.pop()
        self._types[line] = ir.Named(word.text, shape, word.span, self._lines[line][1])
        return self._types[line]

    def _add_call(self, line: Syntax, comments: Comments, sight: "Sight") -> None:
        first, *dotted, listed, result = line.children
        second = dotted[-1]
        owner, method = _text(first), second and _text(second)
        self._claim(owner, "function" if method is None else "service", first.span)
        span = first.span.through((second or first).span)
        if why := why_not_declarable(owner, method):
            fail("S307", why, span)
        parameters: dict[str, ir.Shape] = {}
        for label, written in (each.children for each in listed.parts):
            if (name := _text(label)) in parameters:
                fail("S203", f"the parameter `{name}` is given twice", label.span)
            parameters[name] = sight.shape(written, name, "SERVICES")
        answer: ir.Shape = NONE
        if result is not None and result.token.text != "none":
            answer = sight.shape(result, f"{method or owner}_result", "SERVICES")
        signature = ir.Signature(owner, method, parameters, answer, span, comments)
        earlier = self._calls.setdefault(signature.name, signature)
        if earlier != signature or list(earlier.parameters) != list(parameters):
            _refuse_second(signature.name, span, earlier.span)

    def _add_value(self, line: Syntax, comments: Comments, sight: "Sight") -> None:
        label, written = line.children
        name = _text(label)
        self._claim(name, "global", label.span)
        shape = sight.shape(written, name, "SERVICES")
        value = ir.Named(name, shape, label.span, comments)
        if (earlier := self._values.setdefault(name, value)).shape != shape:
            _refuse_second(name, label.span, earlier.span)

    def _claim(self, name: str, kind: str, span: ir.Span) -> None:
        if kind != "service" and (why := why_not_declarable(name, None)):
            fail("S307", why, span)
        earlier_kind, earlier = self._owners.setdefault(name, (kind, span))
        if earlier_kind != kind:
            _refuse_second(name, span, earlier)


def why_not_declarable(owner: str, method: str | None) -> str | None:
    """`method` is None for a global."""
    if owner in ("llm", "input") or not owner or "." in owner:
        kind = "global" if method is None else "service"
        return f"{quoted(owner)} cannot be the name of a {kind}"
    if owner in OWN_SERVICES:
        from slop_runtime.llm.verbs.table import METHODS

        if method is None or method in METHODS[owner]:
            return "this name is the runtime's own"
    return None


class Sight:
    """The declarations that one file sees. `files` starts with that file."""

    def __init__(self, whole: Declarations, notes: Notes, files: list[File]) -> None:
        self._whole = whole
        self._notes = notes
        self.host_names: set[str] = set()
        self.services: set[str] = set()
        self.types: dict[str, list[Syntax]] = {}
        for file in files:
            own = {} if file is files[0] else _types_in(files[0])
            for name, lines in _types_in(file).items():
                self.types.setdefault(name, []).extend([] if name in own else lines)
            self.services.update(
                _text(line.children[0])
                for line in file.declarations
                if isinstance(line, Syntax)
                and line.kind == "signature"
                and line.children[-3]
            )
            self.host_names.update(
                _text(line.children[0])
                for line in file.declarations
                if isinstance(line, Syntax) and line.kind != "named_type"
            )

    def definition(self, name: str, span: ir.Span) -> Syntax:
        first, *others = self.types[name]
        for other in others:
            one, two = map(self._whole.named_type, (first, other))
            if one.shape != two.shape:
                places = f"at {_place(one.span)} and at {_place(two.span)}"
                message = f"two different types are called `{name}`"
                fail("S307", message, span, f"they stand {places}; rename one")
        return first

    def schema(self, name: str, span: ir.Span) -> ir.Expr:
        """A named type as plain data, which is known to have its shape."""
        line = self.definition(name, span)
        shape = self._whole.named_type(line).shape
        scope = Scope(self._notes, sight=self._whole.sight_at(line))
        data = replace(schemas.lower(line.children[1], scope), span=span)
        self._notes.named_shapes[data] = shape
        return data

    def shape(self, written: Syntax, name: str, section: str) -> ir.Shape:
        """A type in a section, where there are no variables."""
        schema = schemas.lower(written, Scope(self._notes, sight=self))
        try:
            return ShapeReader({}, self._notes.named_shapes).shape(schema, name)
        except NotFixed as problem:
            span, too_large = problem.span, problem.too_large
        if too_large:
            hint = "write `any` for the parts that the program does not read"
            fail("S107", "this type is too large or too deep", written.span, hint)
        for word in (each.word for each in written.walk() if each.span == span):
            if word is not None:
                hint = (
                    habits.for_type(word)
                    or did_you_mean(word, [*self.types, *TYPE_WORDS])
                    or (f"declare it in ===SERVICES===: `{word} = {{id: string}}`")
                )
                fail("S306", f"`{word}` is not a type", span, hint)
        for each in written.walk():
            match each.children:
                case [
                    Syntax(word=str(word)),
                    Syntax(kind="index") as index,
                ] if spelt := habits.for_generic_type(word, index.parts[0].word or ""):
                    fail("S306", "a type has no square brackets", index.span, spelt)
        _refuse_type(span, section)


def _refuse_type(span: ir.Span, section: str) -> NoReturn:
    hint = "write a type such as string, int, list(string), enum(a, b) or {name: int}"
    hint += "; code goes below `===MAIN===`" if section == "SERVICES" else ""
    fail("S306", f"this is not a type that ==={section}=== can use", span, hint)


def _refuse_second(name: str, span: ir.Span, earlier: ir.Span) -> NoReturn:
    hint = f"the other declaration is at {_place(earlier)}"
    fail("S307", f"`{name}` is declared in two different ways", span, hint)


def _place(span: ir.Span) -> str:
    return f"{span.file}:{span.line}"


def _types_in(file: File) -> dict[str, list[Syntax]]:
    found: dict[str, list[Syntax]] = {}
    for line in file.declarations:
        if isinstance(line, Syntax) and line.kind == "named_type":
            found.setdefault(line.token.text, []).append(line)
    return found


def _text(label: Token) -> str:
    return plain_text(label) if label.type == "STRING" else label.text


def _with_comments(
    items: Iterable[Syntax | Comment],
) -> Iterator[tuple[Syntax, Comments]]:
    """Each line with the comments that touch it from above, or end it."""
    lines: list[tuple[Syntax, list[str]]] = []
    above: list[str] = []
    for item in items:
        if isinstance(item, Syntax):
            lines.append((item, above))
            above = []
        elif item.text is None:
            above = []
        else:
            (lines[-1][1] if item.trailing and lines else above).append(item.text)
    return ((line, tuple(comments)) for line, comments in lines)


def spell_as_declared(script: ir.Function, declared: ir.Declared) -> ir.Function:
    """A call may write `_` for the `-` or `.` in the name of a method or parameter."""
    calls = declared.calls.values()
    words = [word for each in calls for word in (each.method or "_", *each.parameters)]
    if all(map(str.isidentifier, words)):
        return script
    services = {name: declared.methods(name) for name in declared.names}

    def rewrite(node: Any) -> Any:
        node, signature = ir.map_children(node, rewrite), None
        match node:
            case ir.MethodCall(receiver=ir.HostName(name=owner)) | ir.Field(
                base=ir.HostName(name=owner)
            ) if method := spelled_as(node.name, services.get(owner, ())):
                node, signature = replace(node, name=method), services[owner][method]
            case ir.Call():
                signature = declared.of_call(node)
        if signature is None or isinstance(node, ir.Field):
            return node
        named = {spelled_as(k, signature.parameters) or k: v for k, v in node.kwargs}
        is_plain = len(named) == len(node.kwargs)
        return replace(node, kwargs=tuple(named.items())) if is_plain else node

    spelled: ir.Function = rewrite(script)
    return spelled
