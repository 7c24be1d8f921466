"""Turns the compiler's places, symbols and findings into the protocol's."""

import os
import re
from collections.abc import Iterator
from contextlib import suppress

from lsprotocol import types as lsp
from pygls import uris
from pygls.workspace import PositionCodec

from slopc.lsp import library
from slopc.lsp.meanings import is_script
from slopc.lsp.reading import Place, Reading, holds
from slopc.lsp.workspace import Workspace
from slopc.source.diagnostics import CompileError, Diagnostic
from slopc.source.ranges import Span
from slopc.source.symbols import Kind, Symbol

_Item, _Outline = lsp.CompletionItemKind, lsp.SymbolKind
KINDS: dict[Kind, tuple[lsp.CompletionItemKind, lsp.SymbolKind, str]] = {
    "variable": (_Item.Variable, _Outline.Variable, "variable"),
    "parameter": (_Item.Property, _Outline.Variable, "parameter"),
    "function": (_Item.Function, _Outline.Function, "function"),
    "method": (_Item.Method, _Outline.Method, "method"),
    "field": (_Item.Field, _Outline.Field, "property"),
    "member": (_Item.EnumMember, _Outline.EnumMember, "enumMember"),
    "type": (_Item.Struct, _Outline.Struct, "type"),
    "module": (_Item.Module, _Outline.Module, "namespace"),
    "service": (_Item.Interface, _Outline.Interface, "interface"),
    "agent": (_Item.Class, _Outline.Class, "class"),
    "flow": (_Item.Module, _Outline.Namespace, "namespace"),
    "keyword": (_Item.Keyword, _Outline.Key, "keyword"),
    "unbound": (_Item.Variable, _Outline.Variable, "variable"),
}
"""How each kind shows as a completion, in an outline and as a token."""
LEGEND = lsp.SemanticTokensLegend(
    [*dict.fromkeys(token for _, _, token in KINDS.values())],
    ["declaration", "defaultLibrary"],
)
_SEVERITIES = {
    "error": lsp.DiagnosticSeverity.Error,
    "warning": lsp.DiagnosticSeverity.Warning,
    "note": lsp.DiagnosticSeverity.Information,
}


class Wire:
    """For one message. The protocol ends a line at CR and LF only, unlike pygls."""

    def __init__(
        self, workspace: Workspace, codec: PositionCodec, opened_as: dict[str, str]
    ) -> None:
        self._workspace = workspace
        self._units = codec.client_num_units
        self._opened_as = opened_as
        self._lines: dict[str, list[str]] = {}

    def _line(self, file: str, number: int) -> tuple[int, str]:
        """The width of a byte order mark that the editor counts, and the text after it."""
        if file not in self._lines:
            text = self._workspace.opened.get(file)
            with suppress(CompileError):
                text = self._workspace.text(file) if text is None else text
            self._lines[file] = re.split(r"\r\n?|\n", text or "")
        line = "".join(self._lines[file][number - 1 : number])
        if number == 1 and line.startswith("\ufeff"):
            return self._units(line[0]), line[1:]
        return 0, line

    def place(self, file: str, position: lsp.Position) -> Place:
        units, line = self._line(file, position.line + 1)
        column = 0
        while column < len(line) and units < position.character:
            units, column = units + self._units(line[column]), column + 1
        return position.line + 1, column + 1

    def position(self, file: str, line: int, column: int) -> lsp.Position:
        mark, text = self._line(file, line)
        if line > len(self._lines[file]):
            return self.position(file, len(self._lines[file]), 1 << 30)
        return lsp.Position(line - 1, mark + self._units(text[: column - 1]))

    def range(self, span: Span) -> lsp.Range:
        start = self.position(span.file, span.line, span.column)
        return lsp.Range(start, self.position(span.file, *span[3:]))

    def uri(self, file: str) -> str:
        return self._opened_as.get(file) or uris.from_fs_path(file) or file

    def location(self, span: Span) -> lsp.Location:
        return lsp.Location(self.uri(span.file), self.range(span))

    def edit(self, spans: list[Span], text: str) -> lsp.WorkspaceEdit:
        changes: dict[str, list[lsp.TextEdit]] = {}
        for span in spans:
            edits = changes.setdefault(self.uri(span.file), [])
            edits.append(lsp.TextEdit(self.range(span), text))
        return lsp.WorkspaceEdit(changes=changes)

    def diagnostic(self, reading: Reading, found: Diagnostic) -> lsp.Diagnostic:
        """One in a used file shows where that file is brought in."""
        span, related = found.span, None
        message = f"{found.message}\n{found.hint}" if found.hint else found.message
        if span.file != reading.path:
            related = [lsp.DiagnosticRelatedInformation(self.location(span), message)]
            message = f"{os.path.basename(span.file)}:{span.line}: {message}"
            uses = (
                place
                for place, each in reading.own_mentions.items()
                if each.leads_to and each.leads_to.file == found.span.file
            )
            span = next(uses, Span(reading.path, 1, 1))
        return lsp.Diagnostic(
            self.range(span),
            message,
            _SEVERITIES[found.severity],
            found.code,
            source="slopc",
            related_information=related,
        )

    def outline(self, reading: Reading) -> list[lsp.DocumentSymbol]:
        top: list[lsp.DocumentSymbol] = []
        around: list[tuple[Span, list[lsp.DocumentSymbol]]] = []
        for span, symbol in reading.own_mentions.items():
            is_task = symbol.kind == "function" and not is_script(reading)
            if span != symbol.span or symbol.kind == "parameter" or is_task:
                continue
            while around and not holds(around[-1][0], span[1:3]):
                around.pop()
            extent = symbol.extent or span
            children: list[lsp.DocumentSymbol] = []
            (around[-1][1] if around else top).append(
                lsp.DocumentSymbol(
                    symbol.name.strip() or '""',
                    KINDS[symbol.kind][1],
                    self.range(extent if holds(extent, span[3:]) else span),
                    self.range(span),
                    symbol.detail or None,
                    children=children,
                )
            )
            around.append((extent, children))
        return top

    def tokens(self, reading: Reading) -> Iterator[int]:
        """Of names alone, since a grammar colours the rest."""
        last = lsp.Range(lsp.Position(0, 0), lsp.Position(0, 0))
        for span, symbol in reading.own_mentions.items():
            own = library.names().get(symbol.name) if is_script(reading) else None
            own = own if symbol.kind == "unbound" else None
            here, kind = self.range(span), KINDS[(own or symbol).kind][2]
            start, end = here.start, here.end
            if start < last.end or start.line != end.line or symbol.kind == "flow":
                continue
            lines = start.line - last.start.line
            yield from (lines, start.character - (0 if lines else last.start.character))
            yield from (end.character - start.character, LEGEND.token_types.index(kind))
            yield (span == symbol.span) + 2 * (own is not None)
            last = here


def markdown(symbol: Symbol, language: str) -> lsp.MarkupContent:
    """An author's comments and roles stay text; the runtime's own help is Markdown."""
    code, about = symbol.detail or symbol.name, symbol.help
    if symbol.span is not None:
        about = re.sub(r"[\\`*_\[\]<>#&|~]", r"\\\g<0>", about)
    fence = "`" * max([3, *(len(run) + 1 for run in re.findall("`+", code))])
    text = f"{fence}{language}\n{code}\n{fence}\n\n{about}".rstrip()
    return lsp.MarkupContent(lsp.MarkupKind.Markdown, text)
