"""Speaks the Language Server Protocol."""

from __future__ import annotations

import asyncio
import os
import re
import threading
from importlib import metadata

from lsprotocol import types as lsp
from pygls import uris
from pygls.lsp.server import LanguageServer

from rulelang import limits
from rulelang.diagnostics import Diagnostic, RulesError, Source, Span
from rulelang.editing.files import laid_out_like
from rulelang.editing.layout import formatted
from rulelang.lsp.hover import hover
from rulelang.lsp.index import RULES, Entry
from rulelang.lsp.names import Cursor
from rulelang.lsp.outline import Item, outline
from rulelang.lsp.page import page_of
from rulelang.lsp.typed import typed_lines, typed_offset
from rulelang.lsp.workspace import Workspace
from rulelang.syntax import nodes as n
from rulelang.textfiles import encoding_of, normalised, read_bytes

# A pause in typing, in seconds, after which the book is checked.
_PAUSE = 0.2
# A deeply nested book needs more stack than some systems give a thread.
_STACK_BYTES = 64 * 2**20
_WORD = re.compile(r'\w+|"[^"]*"|\S+')
# The protocol has the same names for the icons of an outline and of completions.
_ICONS = {
    "Module": "rule erratum variant",
    "Class": "kind record type",
    "Enum": "enum result",
    "EnumMember": "member side thing",
    "Struct": "table roster map",
    "Constant": "const",
    "Variable": "var local",
    "Field": "field",
    "Function": "def procedure phase modifiers permission built-in",
    "Method": "action",
    "Event": "event trigger",
}


def _icon(sort: str) -> str:
    return next((icon for icon, sorts in _ICONS.items() if sort in sorts.split()), "Property")


class Server(LanguageServer):
    def __init__(self) -> None:
        super().__init__("rulelang", metadata.version("rulelang"), lsp.TextDocumentSyncKind.Full)
        self.books = Workspace()
        # An editor knows a file by the address that it opened, which may be a link.
        self.addresses: dict[str, str] = {}
        # Files as the editor has them, or would on opening them, by real path.
        self.typed: dict[str, str] = {}
        self.published: set[str] = set()
        self.checking: asyncio.Task[None] | None = None
        self.edits = 0

    def path(self, uri: str) -> str:
        return os.path.realpath(uris.to_fs_path(uri) or uri)

    def uri(self, name: str) -> str:
        path = os.path.realpath(name)
        return self.addresses.get(path) or uris.from_fs_path(path) or path

    def typed_line(self, source: Source, line: int) -> str:
        path = os.path.realpath(source.name)
        if path not in self.typed:
            try:
                data = read_bytes(path)
            except RulesError:
                return source.line(line)
            self.typed[path] = data.decode(encoding_of(data), "replace")
        return "".join(typed_lines(self.typed[path])[line - 1 : line])

    def position(self, source: Source, line: int, offset: int | None) -> lsp.Position:
        """None is the end of the line."""
        text = self.typed_line(source, line)
        before = text if offset is None else text[: typed_offset(text, offset)]
        return lsp.Position(line - 1, self.workspace.position_codec.client_num_units(before))

    def location(self, span: Span) -> lsp.Location:
        """Of the word that starts there."""
        word = _WORD.match("".join(page_of(span.source).lines[span.line : span.line + 1]), span.column - 1)
        ends = (span.column - 1, word.end() if word else span.column)
        start, end = (self.position(span.source, span.line, offset) for offset in ends)
        return lsp.Location(self.uri(span.source.name), lsp.Range(start, end))

    def cursor(self, uri: str, position: lsp.Position) -> Cursor:
        view = self.books.view(self.path(uri))
        line = self.typed_line(view.source, position.line + 1)
        found = self.workspace.position_codec.position_from_client_units(
            [f"{line}\n"], lsp.Position(0, position.character)
        )
        return Cursor(view, position.line + 1, len(normalised(line[: found.character])))

    def take(self, uri: str) -> None:
        path, text = self.path(uri), self.workspace.get_text_document(uri).source
        self.addresses[path], self.typed[path] = uri, text
        self.books.texts[path] = normalised(text.encode(errors="replace").decode())
        self.check_soon()

    def check_soon(self) -> None:
        self.edits += 1
        self.typed = {path: self.typed[path] for path in self.books.texts}  # The others may have changed.
        if not self.checking or self.checking.done():
            self.checking = asyncio.create_task(self._check())

    async def _check(self) -> None:
        """In a thread, so that completion answers meanwhile. What an edit has outdated is never sent."""
        while True:
            edits = self.edits
            await asyncio.sleep(_PAUSE)
            if edits == self.edits:
                found = await asyncio.to_thread(self.books.diagnostics, dict(self.books.texts))
                if edits == self.edits:
                    break
        by_uri: dict[str, list[lsp.Diagnostic]] = {self.uri(path): [] for path in self.books.texts}
        for diagnostic in found:
            assert diagnostic.span
            place = self.location(diagnostic.span)
            by_uri.setdefault(place.uri, []).append(self._diagnostic(diagnostic, place.range))
        for uri in sorted(by_uri.keys() | self.published):
            self.text_document_publish_diagnostics(lsp.PublishDiagnosticsParams(uri, by_uri.get(uri, [])))
        self.published = {uri for uri, diagnostics in by_uri.items() if diagnostics}

    def _diagnostic(self, diagnostic: Diagnostic, range: lsp.Range) -> lsp.Diagnostic:
        return lsp.Diagnostic(
            range,
            diagnostic.message + (f"\nHint: {diagnostic.hint}" if diagnostic.hint else ""),
            lsp.DiagnosticSeverity[diagnostic.severity.title()],
            diagnostic.code,
            source="rulelang",
            related_information=[
                lsp.DiagnosticRelatedInformation(self.location(span), note)
                for span, note in diagnostic.related
            ],
        )


server = Server()


@server.feature(lsp.TEXT_DOCUMENT_DID_OPEN)
def _opened(params: lsp.DidOpenTextDocumentParams) -> None:
    server.take(params.text_document.uri)


@server.feature(lsp.TEXT_DOCUMENT_DID_CHANGE)
def _changed(params: lsp.DidChangeTextDocumentParams) -> None:
    server.take(params.text_document.uri)


@server.feature(lsp.TEXT_DOCUMENT_DID_CLOSE)
def _closed(params: lsp.DidCloseTextDocumentParams) -> None:
    server.books.texts.pop(server.path(params.text_document.uri), None)
    _saved(params)


@server.feature(lsp.WORKSPACE_DID_CHANGE_WATCHED_FILES)
@server.feature(lsp.TEXT_DOCUMENT_DID_SAVE)
def _saved(params: object) -> None:
    server.books.forget_books()
    server.check_soon()


@server.feature(lsp.TEXT_DOCUMENT_DEFINITION)
def _definition(params: lsp.DefinitionParams) -> list[lsp.Location]:
    entries = server.cursor(params.text_document.uri, params.position).definitions()
    return [server.location(entry.span) for entry in entries if entry.span]


@server.feature(lsp.TEXT_DOCUMENT_HOVER)
def _hover(params: lsp.HoverParams) -> lsp.Hover | None:
    cursor = server.cursor(params.text_document.uri, params.position)
    text = "\n\n---\n\n".join(hover(cursor.view, entry) for entry in cursor.meanings())
    return lsp.Hover(lsp.MarkupContent(lsp.MarkupKind.Markdown, text)) if text else None


@server.feature(lsp.TEXT_DOCUMENT_COMPLETION, lsp.CompletionOptions(trigger_characters=[".", "["]))
def _completion(params: lsp.CompletionParams) -> list[lsp.CompletionItem]:
    cursor = server.cursor(params.text_document.uri, params.position)
    # An editor takes `7.` for a finished word, and would make `7.7.5` of it.
    number = len(re.sub(r"[\w.()]*$", "", cursor.text[: cursor.offset]))
    typed = lsp.Range(server.position(cursor.view.source, cursor.line, number), params.position)

    def item(rank: int, entry: Entry) -> lsp.CompletionItem:
        title = entry.node.title if isinstance(entry.node, n.Rule) else None
        return lsp.CompletionItem(
            entry.name,
            kind=lsp.CompletionItemKind["Keyword" if entry.sort == "keyword" else _icon(entry.sort)],
            detail=title or entry.sort + (f", rule {entry.rule}" if entry.rule else ""),
            sort_text=f"{rank:05}",
            text_edit=lsp.TextEdit(typed, entry.name) if entry.host == RULES else None,
        )

    return [item(rank, entry) for rank, entry in enumerate(cursor.completions())]


@server.feature(lsp.TEXT_DOCUMENT_DOCUMENT_SYMBOL)
def _outline(params: lsp.DocumentSymbolParams) -> list[lsp.DocumentSymbol]:
    path = server.path(params.text_document.uri)
    source = Source(path, server.books.texts[path])

    def symbol(item: Item) -> lsp.DocumentSymbol:
        start = server.position(source, item.first, 0)
        whole, head = (
            lsp.Range(start, server.position(source, end, None)) for end in (item.last, item.first)
        )
        kind, children = lsp.SymbolKind[_icon(item.sort)], [symbol(child) for child in item.children]
        return lsp.DocumentSymbol(item.label, kind, whole, head, item.sort, children=children)

    return [symbol(item) for item in outline(source)]


@server.feature(lsp.TEXT_DOCUMENT_FORMATTING)
def _format(params: lsp.DocumentFormattingParams) -> list[lsp.TextEdit]:
    path = server.path(params.text_document.uri)
    old = server.books.texts[path]
    try:
        new = formatted(path, old)
    except RulesError:  # The diagnostics already show it.
        return []
    if new == old:
        return []
    typed = server.typed[path]
    end = server.position(Source(path, old), len(typed_lines(typed)), None)
    return [lsp.TextEdit(lsp.Range(lsp.Position(0, 0), end), laid_out_like(typed, new))]


def serve() -> None:
    limits.make_room()
    threading.stack_size(_STACK_BYTES)
    server.start_io()
