"""One server for a file of tests, and a folder of its own for each test."""

import sys
from pathlib import Path

import pytest
import pytest_lsp
from lsprotocol import types as lsp
from pytest_lsp import ClientServerConfig, LanguageClient

CURSOR = "‸"


@pytest_lsp.fixture(
    config=ClientServerConfig(server_command=[sys.executable, "-m", "slopc", "lsp"]),
    scope="module",
    loop_scope="module",
)
async def client(lsp_client: LanguageClient):
    capabilities = pytest_lsp.client_capabilities("visual-studio-code")
    await lsp_client.initialize_session(lsp.InitializeParams(capabilities))
    yield
    await lsp_client.shutdown_session()


class Editor:
    def __init__(self, client, folder):
        self.client, self.folder, self.texts = client, folder, {}

    def uri(self, name):
        return (self.folder / name).as_uri()

    def save(self, name, text):
        (self.folder / name).write_text(text, encoding="utf-8")

    def type(self, name, marked):
        """Opens or changes a file without saving it. Gives the place of its `‸`."""
        uri, text = self.uri(name), marked.replace(CURSOR, "")
        self.client.diagnostics.pop(uri, None)
        if name in self.texts:
            change = lsp.TextDocumentContentChangeWholeDocument(text)
            document = lsp.VersionedTextDocumentIdentifier(2, uri)
            self.client.text_document_did_change(
                lsp.DidChangeTextDocumentParams(document, [change])
            )
        else:
            item = lsp.TextDocumentItem(uri, Path(name).suffix[1:], 1, text)
            self.client.text_document_did_open(lsp.DidOpenTextDocumentParams(item))
        self.texts[name] = text
        lines = marked.partition(CURSOR)[0].split("\n")
        position = lsp.Position(len(lines) - 1, len(lines[-1].encode("utf-16-le")) // 2)
        return {"text_document": lsp.TextDocumentIdentifier(uri), "position": position}

    async def findings(self, name):
        while self.uri(name) not in self.client.diagnostics:
            await self.client.wait_for_notification(
                lsp.TEXT_DOCUMENT_PUBLISH_DIAGNOSTICS
            )
        return self.client.diagnostics.pop(self.uri(name))

    def text_of(self, name):
        return self.texts.get(name) or (self.folder / name).read_text()

    def _offset(self, name, position):
        lines = self.text_of(name).split("\n")
        start = lines[position.line].encode("utf-16-le")[: 2 * position.character]
        before = "".join(line + "\n" for line in lines[: position.line])
        return len(before + start.decode("utf-16-le"))

    def at(self, name, range):
        start, end = (self._offset(name, each) for each in (range.start, range.end))
        return self.text_of(name)[start:end]

    def edited(self, edit):
        """The text that each file would have."""
        texts = {}
        for uri, edits in edit.changes.items():
            text = self.text_of(name := Path(uri).name)
            for each in sorted(edits, key=lambda e: e.range.start, reverse=True):
                ends = [
                    self._offset(name, p) for p in (each.range.start, each.range.end)
                ]
                text = text[: ends[0]] + each.new_text + text[ends[1] :]
            texts[name] = text
        return texts

    def close(self, name):
        document = lsp.TextDocumentIdentifier(self.uri(name))
        self.client.text_document_did_close(lsp.DidCloseTextDocumentParams(document))
        del self.texts[name]


@pytest.fixture
def editor(client, tmp_path):
    editor = Editor(client, tmp_path)
    yield editor
    for name in [*editor.texts]:
        editor.close(name)
