"""Tells an editor what lowering took each name to mean."""

import re
from collections.abc import Iterator
from dataclasses import replace

from slop_runtime.spec.services import spelled_as
from slopc import ir
from slopc.slop import spelling
from slopc.slop.agent_uses import has_script
from slopc.slop.modules import Modules
from slopc.slop.scopes import RUN, Mention, Namespace, Notes, Scope
from slopc.slop.sections import File, Library
from slopc.slop.syntax import Syntax, Token
from slopc.source.symbols import PROBE, Index, Symbol, comments_above

_HOSTS = "the host supplies it under this name"


def type_words(shape: ir.Shape, declared: ir.Declared, spelt_out: bool = False) -> str:
    """With `spelt_out`, a named type is given by its fields."""
    names = {each.shape: each.name for each in declared.types}
    if spelt_out:
        names.pop(shape, None)
    return spelling.one_line(spelling.type_text(shape, names.get))


def enum_members(shape: ir.Shape) -> tuple[Symbol, ...]:
    shape = shape.inner if isinstance(shape, ir.OptionalShape) else shape
    words = shape.members if isinstance(shape, ir.EnumShape) else ()
    return tuple(Symbol(word, "member") for word in words if isinstance(word, str))


class Symbols:
    """Those of one program. It may have been lowered only in part."""

    def __init__(
        self,
        modules: Modules,
        notes: Notes,
        namespaces: dict[Library, Namespace],
        declared: ir.Declared,
    ) -> None:
        self._modules = modules
        self._notes = notes
        self._namespaces = namespaces
        self._libraries = {each: library for library, each in namespaces.items()}
        self._declared = declared
        self._defined: dict[ir.Span, Symbol] = {}
        self._aliases: dict[tuple[str, str], Symbol] = {}
        self._found: dict[ir.Span, Symbol] = {}

    def add_to(self, index: Index) -> None:
        files = [*self._modules.files.values()]
        for file in files:
            self._defined.update((s.span, s) for s in self._functions(file) if s.span)
        for file in files:
            self._read_markers(file)
        for span, mention in self._notes.mentions.items():
            self._found[span] = self._of(mention, span.file)
            if mention.name == PROBE:
                index.in_reach = self._in_reach(mention.scope, span.file)
        for file in files:
            self._read_declarations(file)
            for node in file.tree.walk():
                if node.kind in ("postfix", "stage"):
                    self._read_chain(node, index)
                elif node.kind in ("parameter", "declare", "def"):
                    self._read_annotation(node.children[3 if node.kind == "def" else 1])
        index.mentions.update(self._found)

    # Definitions

    def _functions(self, file: File) -> Iterator[Symbol]:
        lines: list[str] = []
        for node in file.tree.walk():
            if node.kind == "parameter":
                yield Symbol(node.token.text, "parameter", node.token.span)
            if node.kind != "def":
                continue
            name, listed = node.children[1], node.children[2].parts
            lines = lines or name.source.text.split("\n")
            parameters = tuple(
                Symbol(each.token.text, "parameter", each.token.span, _written(each))
                for each in listed
            )
            yield Symbol(
                name.text,
                "function",
                name.span,
                f"{name.text}({', '.join(each.detail for each in parameters)})",
                comments_above(lines, node.span.line, "#"),
                parameters,
                node.span,
            )

    def _variable(self, name: str, var: ir.Var) -> Symbol:
        if (
            name in self._declared.values
            and self._declared.values[name].span == var.span
        ):
            return self._of_host(name)
        if var.name == "input" and var.fallback is None and var.span[1:3] == (1, 1):
            return Symbol(name, "variable", help="What the run is given.", fixed=_HOSTS)
        return self._defined.get(var.span) or Symbol(name, "variable", var.span)

    def _module(self, name: str, library: Library) -> Symbol:
        namespace = self._namespaces.get(library) or Namespace(name, {})
        members = [self._variable(*each) for each in namespace.members.items()]
        file = self._modules.file_at(library.span)
        is_script = library.body is file.main and has_script(file)
        start = ir.Span(library.agent or file.name, 1, 1)
        if library.agent is not None or is_script and RUN not in namespace.members:
            input = Symbol("input", "parameter")
            about = "Runs that file as an agent, and gives `{status, outputs, value}`."
            members += [
                Symbol(
                    RUN, "function", None, "run(input)", about, (input,), None, start
                )
            ]
        return Symbol(
            name,
            "module",
            library.span if library.span.end_column > 2 else None,
            f"module {library.id or library.name}",
            members=tuple(members),
            leads_to=start if library.agent else library.span,
            fixed="a module is found by its name; give it another with `as`",
        )

    def _of_host(self, name: str) -> Symbol:
        if value := self._declared.values.get(name):
            detail = f"{name}: {type_words(value.shape, self._declared)}"
            about = "\n".join(value.comments)
            return Symbol(name, "variable", value.span, detail, about, fixed=_HOSTS)
        if name in self._declared.calls:
            return self._call(self._declared.calls[name])
        methods = [*self._declared.methods(name).values()]
        if not methods:
            return Symbol(name, "unbound")
        first = methods[0].span
        span = ir.Span(*first[:4], first.column + len(name))
        members = tuple(map(self._call, methods))
        return Symbol(
            name, "service", span, f"service {name}", "", members, fixed=_HOSTS
        )

    def _call(self, call: ir.Signature) -> Symbol:
        name, span, declared = call.method or call.owner, call.span, self._declared
        parameters = tuple(
            Symbol(
                word,
                "parameter",
                detail=f"{word}: {type_words(shape, declared)}",
                members=enum_members(shape),
                fixed=_HOSTS,
            )
            for word, shape in call.parameters.items()
        )
        detail = f"{call.name}({', '.join(each.detail for each in parameters)})"
        return Symbol(
            name,
            "method" if call.method else "function",
            ir.Span(span.file, span.line, span.end_column - len(name), *span[3:]),
            (
                f"{detail} -> {type_words(call.result, declared)}"
                if call.answers
                else detail
            ),
            "\n".join(each.strip() for each in call.comments),
            parameters,
            fixed=_HOSTS,
        )

    def _type(self, named: ir.Named) -> Symbol:
        detail = f"{named.name} = {type_words(named.shape, self._declared, True)}"
        about = "\n".join(each.strip() for each in named.comments)
        return Symbol(named.name, "type", named.span, detail, about)

    # Mentions

    def _of(self, mention: Mention, file: str) -> Symbol:
        name, found, scope = mention
        if isinstance(found, ir.Var):
            return self._variable(name, found)
        if scope.sight and name in scope.sight.types and not scope.is_declared(name):
            span = scope.sight.types[name][0].token.span
            for named in self._declared.types if found is None else ():
                if named.span == span:
                    return self._type(named)
        if found is None:
            return self._of_host(name)
        module = self._module(name, self._libraries[found])
        if scope.is_declared(name):
            module = replace(
                module, members=module.members + self._of_host(name).members
            )
        return self._aliases.get((file, name), module)

    def _in_reach(self, scope: Scope, file: str) -> list[Symbol]:
        names = [*scope.sight.host_names, *scope.sight.types] if scope.sight else []
        outer: Scope | None = scope
        while outer is not None:
            names, outer = [*names, *outer.names], outer.parent
        mentions = (Mention(name, scope.find(name), scope) for name in sorted({*names}))
        return [self._of(each, file) for each in mentions if each.name != PROBE]

    def _read_markers(self, file: File) -> None:
        for library in file.libraries:
            module = self._module(library.name, library)
            if module.span:
                self._found[module.span] = module
            for word in library.provides or ():
                if member := module.member(word.text):
                    quote = word.source.text[word.offset] in "\"'"
                    start = word.offset + quote
                    self._found[word.source.span(start, start + len(word.text))] = (
                        member
                    )
        for use in file.uses:
            if (used := self._modules.meant_by.get(use.reference)) is None:
                continue
            span, module = use.reference.span, self._module(used.name, used)
            self._found[_part(span, 0, len(use.reference.text))] = module
            source = file.tree.last.source if file.tree.last else None
            written = source.text[source.offset(span) :][:500] if source else ""
            if use.alias and (alias := re.search(r"\sas\s+(\w+)", written)):
                place = _part(span, *alias.span(1))
                named = replace(module, name=use.alias, span=place, fixed="")
                self._found[place] = self._aliases[span.file, use.alias] = named

    def _read_declarations(self, file: File) -> None:
        for named in self._declared.types:
            self._found[named.span] = self._type(named)
        for line in file.declarations:
            if isinstance(line, Syntax) and line.kind != "named_type":
                first, second = line.token, line.children[-3:][0]
                owner = self._found[first.span] = self._of_host(first.text.strip("\"'"))
                if isinstance(second, Token) and (method := owner.member(second.text)):
                    self._found[second.span] = method

    def _read_annotation(self, written: Syntax | None) -> None:
        """Annotations mean nothing to a run, so lowering has not seen their names."""
        for node in written.walk() if written else ():
            for named in self._declared.types:
                if named.name == node.word:
                    self._found[node.span] = self._type(named)

    def _read_chain(self, node: Syntax, index: Index) -> None:
        """A member of a module or a service, and the named arguments of a call."""
        head, *trailers = node.parts
        symbol = self._found.get(head.span) if head.word else None
        if symbol and symbol.kind in ("module", "service") and trailers:
            if trailers[0].kind != "field":
                return
            word = trailers.pop(0).children[1]
            if word.text == PROBE:
                index.in_reach = [*symbol.members]
            symbol = self._note_member(symbol, word)
        if symbol and trailers and trailers[0].kind == "call":
            for argument in trailers[0].parts:
                if argument.kind == "named" and symbol.kind in ("function", "method"):
                    self._note_member(symbol, argument.token)

    def _note_member(self, owner: Symbol, word: Token) -> Symbol | None:
        name = spelled_as(word.text, [each.name for each in owner.members])
        if member := owner.member(name or word.text):
            self._found[word.span] = member
        return member


def _written(node: Syntax) -> str:
    first = node.token
    return " ".join(first.source.text[first.offset : (node.last or first).end].split())


def _part(span: ir.Span, start: int, end: int) -> ir.Span:
    return ir.Span(span.file, span.line, span.column + start, 0, span.column + end)
