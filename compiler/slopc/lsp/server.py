"""The requests of the Language Server Protocol, on standard input and output."""

import asyncio
import os
import sys
import tempfile
import traceback
import zlib
from importlib.metadata import version
from pathlib import Path
from typing import Any

from lsprotocol import types as lsp
from pygls import uris
from pygls.exceptions import JsonRpcException
from pygls.lsp.server import LanguageServer

from slopc import pipeline
from slopc.lsp import meanings, project, renaming, typing_aids
from slopc.lsp.fixes import place_to_fix
from slopc.lsp.reading import Place, Reading
from slopc.lsp.wire import KINDS, LEGEND, Wire, markdown
from slopc.lsp.workspace import Workspace
from slopc.source.deep_stack import on_deep_stack
from slopc.source.diagnostics import CompileError
from slopc.source.files import SUFFIXES
from slopc.source.ranges import Span

SHOW_PYTHON = "slopc.showPython"
QUIET_SECONDS = 0.05
"""Findings wait this long for the next key."""


class Server(LanguageServer):
    def __init__(self, files: Workspace, scratch: Path) -> None:
        whole = lsp.TextDocumentSyncKind.Full
        super().__init__("slopc", version("slopc"), text_document_sync_kind=whole)
        self.files = files
        self.scratch = scratch
        self.uris: dict[str, str] = {}
        """Of the open files, by their paths."""
        self._shown: dict[str, list[lsp.Diagnostic]] = {}
        self._timer: asyncio.TimerHandle | None = None

    def wire(self) -> Wire:
        return Wire(self.files, self.workspace.position_codec, self.uris)

    def path(self, uri: str) -> str:
        """Text that has no file yet, or no known suffix, gets that of its language."""
        path = uris.to_fs_path(uri) or uri.replace("/", "_")
        if not path.lower().endswith(SUFFIXES):
            language = self.workspace.get_text_document(uri).language_id
            path += ".slang" if language == "slang" else ".slop"
        return os.path.normpath(path)

    def reading(self, params: Any) -> Reading:
        return self.files.reading(self.path(params.text_document.uri))

    def cursor(self, params: Any) -> tuple[Reading, Place]:
        reading = self.reading(params)
        return reading, self.wire().place(reading.path, params.position)

    def changed(self, uri: str) -> None:
        path = self.path(uri)
        self.uris[path] = uri
        self.files.opened[path] = self.workspace.get_text_document(uri).source
        self._shown.pop(path, None)
        self.publish_soon()

    def publish_soon(self) -> None:
        if self._timer is not None:
            self._timer.cancel()
        self._timer = asyncio.get_running_loop().call_later(
            QUIET_SECONDS, self._publish
        )

    def _publish(self) -> None:
        """For every open file, as one may use the file that changed."""
        for path in sorted(self.uris, key=lambda each: each in self._shown):
            found = self._diagnostics(path)
            if self._shown.get(path) != found:
                self._shown[path], uri = found, self.uris[path]
                edition = self.workspace.get_text_document(uri).version
                params = lsp.PublishDiagnosticsParams(uri, found, edition)
                self.text_document_publish_diagnostics(params)

    def _diagnostics(self, path: str) -> list[lsp.Diagnostic]:
        wire = self.wire()
        try:
            reading = self.files.reading(path)
            return [
                wire.diagnostic(reading, each)
                for each in project.findings(self.files, reading)
            ]
        except Exception as fault:
            traceback.print_exc()
            message = f"slopc met a fault of its own in this file ({fault!r})"
            severity = lsp.DiagnosticSeverity.Error
            return [
                lsp.Diagnostic(wire.range(Span(path, 1, 1)), message, severity, "E500")
            ]


def _refused(why: object) -> JsonRpcException:
    return JsonRpcException(str(why), lsp.LSPErrorCodes.RequestFailed.value)


def _language(reading: Reading) -> str:
    return "slop" if meanings.is_script(reading) else "slang"


# Files


def initialized(ls: Server, params: lsp.InitializedParams) -> None:
    folders = [uris.to_fs_path(uri) for uri in ls.workspace.folders]
    ls.files.roots = [*filter(None, [*folders, ls.workspace.root_path])]


def did_change(ls: Server, params: Any) -> None:
    ls.changed(params.text_document.uri)


def did_close(ls: Server, params: lsp.DidCloseTextDocumentParams) -> None:
    uri = params.text_document.uri
    for path in [path for path, each in ls.uris.items() if each == uri]:
        del ls.uris[path], ls.files.opened[path]
    ls.text_document_publish_diagnostics(lsp.PublishDiagnosticsParams(uri, []))
    ls.publish_soon()


def did_change_on_disk(ls: Server, params: Any) -> None:
    ls.publish_soon()


# Writing


def completion(ls: Server, params: lsp.CompletionParams) -> list[lsp.CompletionItem]:
    reading, place = ls.cursor(params)
    span, texts = typing_aids.completions(ls.files, reading.path, place)
    replaced = ls.wire().range(span)
    return [
        lsp.CompletionItem(
            symbol.name,
            kind=KINDS[symbol.kind][0],
            detail=symbol.detail or None,
            documentation=symbol.help or None,
            sort_text=f"{rank:04}",
            text_edit=lsp.TextEdit(replaced, text),
        )
        for rank, (text, symbol) in enumerate(texts)
    ]


def signature_help(ls: Server, params: Any) -> lsp.SignatureHelp | None:
    reading, place = ls.cursor(params)
    call = typing_aids.signature(ls.files, reading.path, place)
    if call is None:
        return None
    callee, units = call.callee, ls.workspace.position_codec.client_num_units
    parameters, end = [], callee.detail.find("(")
    for each in callee.members:
        start = callee.detail.find(each.detail or each.name, end)
        end = start + len(each.detail or each.name)
        offsets = units(callee.detail[:start]), units(callee.detail[:end])
        parameters.append(lsp.ParameterInformation(offsets))
    shown = lsp.SignatureInformation(callee.detail, callee.help or None, parameters)
    active = len(parameters) if call.active is None else call.active
    return lsp.SignatureHelp([shown], 0, active)


def code_action(ls: Server, params: lsp.CodeActionParams) -> list[lsp.CodeAction]:
    reading, wire, asked = ls.reading(params), ls.wire(), params.range
    actions = []
    for finding in project.findings(ls.files, reading):
        span, shown = place_to_fix(finding, reading.source), wire.diagnostic(
            reading, finding
        )
        lines = range(shown.range.start.line, shown.range.end.line + 1)
        is_near = asked.start.line <= lines[-1] and lines[0] <= asked.end.line
        if span and finding.suggestion and is_near:
            right = finding.suggestion.right
            fix = lsp.CodeAction(f"Change to `{right}`", lsp.CodeActionKind.QuickFix)
            fix.diagnostics, fix.edit = [shown], wire.edit([span], right)
            actions.append(fix)
    only = params.context.only
    if not reading.errors and (only or not actions):
        title, where = "Show the generated Python", params.text_document.uri
        command = lsp.Command(title, SHOW_PYTHON, arguments=[where, asked.start.line])
        actions += [lsp.CodeAction(title, lsp.CodeActionKind.Source, command=command)]
    return [each for each in actions if not only or each.kind in only]


def prepare_rename(ls: Server, params: lsp.PrepareRenameParams) -> lsp.Range | None:
    reading, place = ls.cursor(params)
    if (mention := reading.mention_at(place)) is None:
        return None
    renaming.refuse_if_fixed(mention[1])
    return ls.wire().range(mention[0])


def rename(ls: Server, params: lsp.RenameParams) -> lsp.WorkspaceEdit:
    reading, place = ls.cursor(params)
    if (mention := reading.mention_at(place)) is None:
        raise _refused("only a name that the program defines can be renamed")
    new = params.new_name.removeprefix("@" * (not meanings.is_script(reading)))
    return ls.wire().edit(renaming.rename(ls.files, reading, mention[1], new), new)


# Reading


def hover(ls: Server, params: lsp.HoverParams) -> lsp.Hover | None:
    reading, place = ls.cursor(params)
    meaning = meanings.meaning_at(reading, place)
    if meaning is None or meaning[1].kind == "unbound":
        return None
    span, symbol = meaning
    return lsp.Hover(markdown(symbol, _language(reading)), ls.wire().range(span))


def definition(ls: Server, params: lsp.DefinitionParams) -> lsp.Location | None:
    reading, place = ls.cursor(params)
    mention = reading.mention_at(place)
    span = mention and (mention[1].leads_to or mention[1].span)
    return ls.wire().location(span) if span else None


def references(ls: Server, params: lsp.ReferenceParams) -> list[lsp.Location]:
    reading, place = ls.cursor(params)
    if (mention := reading.mention_at(place)) is None:
        return []
    symbol, wire = mention[1], ls.wire()
    left_out = None if params.context.include_declaration else symbol.span
    spans = renaming.references(ls.files, reading, symbol)
    return [wire.location(span) for span in spans if span != left_out]


def document_symbol(ls: Server, params: Any) -> list[lsp.DocumentSymbol]:
    return ls.wire().outline(ls.reading(params))


def semantic_tokens(ls: Server, params: Any) -> lsp.SemanticTokens:
    return lsp.SemanticTokens([*ls.wire().tokens(ls.reading(params))])


def inlay_hint(ls: Server, params: lsp.InlayHintParams) -> list[lsp.InlayHint]:
    reading, wire, asked = ls.reading(params), ls.wire(), params.range
    return [
        lsp.InlayHint(
            wire.position(reading.path, line, 1 << 30), label, padding_left=True
        )
        for line, label in project.worst_cases(ls.files, reading)
        if asked.start.line < line <= asked.end.line + 1
    ]


def show_python(ls: Server, uri: str, line: int = 0) -> lsp.Location:
    """Opens a copy, so the module on disk stays as it is. `line` counts from 0."""
    reading = ls.files.reading(ls.path(uri))
    if reading.errors or reading.analysis is None:
        first = reading.errors[0]
        raise _refused(
            f"this file does not compile: line {first.line}: {first.message}"
        )
    code, lines = pipeline.generate_with_lines(reading.analysis)
    nearest = min(lines, key=lambda each: (abs(each - line - 1), -each), default=0)
    folder = ls.scratch / f"{zlib.crc32(os.fsencode(reading.path)):08x}"
    folder.mkdir(exist_ok=True)
    copy = folder / f"{Path(reading.path).stem.replace(':', '_')}.py"
    copy.write_text(code, encoding="utf-8")
    start = lsp.Position(lines.get(nearest, 1) - 1, 0)
    place = lsp.Location(copy.as_uri(), lsp.Range(start, start))
    window = ls.client_capabilities.window
    if window and window.show_document and window.show_document.support:
        shown = lsp.ShowDocumentParams(
            place.uri, take_focus=True, selection=place.range
        )
        ls.window_show_document(shown)
    return place


_NOTIFICATIONS = {
    lsp.INITIALIZED: initialized,
    lsp.TEXT_DOCUMENT_DID_OPEN: did_change,
    lsp.TEXT_DOCUMENT_DID_CHANGE: did_change,
    lsp.TEXT_DOCUMENT_DID_CLOSE: did_close,
    lsp.TEXT_DOCUMENT_DID_SAVE: did_change_on_disk,
    lsp.WORKSPACE_DID_CHANGE_WATCHED_FILES: did_change_on_disk,
}
REQUESTS: dict[str, tuple[Any, Any]] = {
    lsp.TEXT_DOCUMENT_COMPLETION: (completion, lsp.CompletionOptions([*'.@"'])),
    lsp.TEXT_DOCUMENT_SIGNATURE_HELP: (
        signature_help,
        lsp.SignatureHelpOptions([*"(,"]),
    ),
    lsp.TEXT_DOCUMENT_CODE_ACTION: (code_action, None),
    lsp.TEXT_DOCUMENT_PREPARE_RENAME: (prepare_rename, None),
    lsp.TEXT_DOCUMENT_RENAME: (rename, None),
    lsp.TEXT_DOCUMENT_HOVER: (hover, None),
    lsp.TEXT_DOCUMENT_DEFINITION: (definition, None),
    lsp.TEXT_DOCUMENT_REFERENCES: (references, None),
    lsp.TEXT_DOCUMENT_DOCUMENT_SYMBOL: (document_symbol, None),
    lsp.TEXT_DOCUMENT_SEMANTIC_TOKENS_FULL: (semantic_tokens, LEGEND),
    lsp.TEXT_DOCUMENT_INLAY_HINT: (inlay_hint, None),
}


def _answering(handler: Any) -> Any:
    def answer(ls: Server, params: Any) -> Any:
        try:
            return on_deep_stack(lambda: handler(ls, params))
        except (renaming.Refusal, CompileError, OSError) as refusal:
            raise _refused(refusal) from None

    return answer


def serve(files: Workspace) -> None:
    """Until the editor leaves. pygls answers a request that fails with an error."""
    with tempfile.TemporaryDirectory(prefix="slopc-") as scratch:
        server = Server(files, Path(scratch))
        for name, notified in _NOTIFICATIONS.items():
            server.feature(name)(notified)
        for name, (handler, options) in REQUESTS.items():
            server.feature(name, options)(_answering(handler))
        server.command(SHOW_PYTHON)(show_python)
        # pygls closes the stream that it is given.
        server.start_io(stdout=os.fdopen(os.dup(sys.stdout.fileno()), "wb"))
