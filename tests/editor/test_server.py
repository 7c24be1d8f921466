"""Each feature of `slopc lsp`, through the protocol. `‸` marks the cursor."""

import re
import sys
from pathlib import Path

import pytest
from lsprotocol import types as lsp
from pygls.exceptions import JsonRpcException
from pygls.uris import to_fs_path

pytestmark = pytest.mark.asyncio(loop_scope="module")

HOST = """===SERVICES===
Ticket = {id: string, state: enum(open, closed)}
# Finds one ticket.
tickets.get(id: string) -> Ticket
tickets.move(id: string, to: enum(inbox, spam))
team: string
"""
LIB = """# Says hello.
def greet(name, loudly=false):
    return upper(name) if loudly else name
"""
SCRIPT = """===USE: ./host===
===USE: ./lib===
move = llm.call("Next?", schema: {action: enum(search, done), query: string})
ticket = tickets.get("7")
"""
FLOW = """flow "f" (topic: "string") {
  -- Writes it.
  agent Writer {
    role: "An author"
    let draft = stake write(topic, words: 80) -> @Critic
    await verdict <- @Critic
    %s
    commit draft
  }
  agent Critic {
    await text <- @Writer
    stake judge(text) -> @Writer output: { approved: "boolean" }
    commit
  }
  converge when: all_committed
  budget: rounds(3)
}
"""
WHOLE = lsp.Range(lsp.Position(0, 0), lsp.Position(999, 0))


def typed(editor, line):
    """A line of a script that uses two unsaved files or, after `flow:`, of an agent."""
    if line.startswith("flow:"):
        return "a.slang", editor.type("a.slang", FLOW % line.removeprefix("flow:"))
    editor.type("host.slop", HOST)
    editor.type("lib.slop", LIB)
    if "step" in line:
        editor.save("step.slop", "emit(1)")
    return "a.slop", editor.type("a.slop", SCRIPT + line)


async def test_findings_follow_the_text_and_the_files_that_it_uses(editor):
    editor.save("lib.slop", LIB)
    editor.type("a.slop", "===USE: ./lib===\nx = (\nemit(lib.greet(x), y)\n")
    found = await editor.findings("a.slop")
    assert [(d.code, d.severity, editor.at("a.slop", d.range)) for d in found] == [
        ("S104", 1, "("),
        ("K201", 2, "y"),
    ]
    editor.type("a.slop", "===USE: ./lib===\nemit(lib.greet(input))\n")
    assert not await editor.findings("a.slop")
    editor.type("lib.slop", LIB + "x = ,\n")
    [found] = await editor.findings("a.slop")
    assert editor.at("a.slop", found.range) == "./lib"
    assert found.related_information[0].location.uri == editor.uri("lib.slop")
    editor.close("lib.slop")
    assert not await editor.findings("a.slop")


@pytest.mark.parametrize(
    "text",
    [
        'total = 1\nemit("😀😀", totl)\n',
        'total = 1\r\n\r\nemit("é", totl)\r\n',
        "\ufefftotal = 1; emit(totl)",
        'total = 1\nif total:\n\temit("\t😀", totl)\n',
        'total = "\u2028\x85"\n# \f\nemit("😀{totl}")\n',
    ],
)
async def test_positions(editor, text):
    editor.type("a.slop", text)
    [found] = await editor.findings("a.slop")
    assert editor.at("a.slop", found.range) == "totl"
    at = editor.type("a.slop", text.replace("totl", "t‸otal"))
    edit = await editor.client.text_document_rename_async(
        lsp.RenameParams(**at, new_name="n")
    )
    assert editor.edited(edit) == {
        "a.slop": text.replace("totl", "n").replace("total", "n")
    }


@pytest.mark.parametrize(
    "wrong, right",
    [
        ("emit(tiket)", "emit(ticket)"),
        ("emit(move.qery)", "emit(move.query)"),
        ('emit(move.action == "don")', 'emit(move.action == "done")'),
        ("emit(move.action == done)", 'emit(move.action == "done")'),
        ('emit(lib.gret("a"))', 'emit(lib.greet("a"))'),
        ('emit(lib.greet("a", loudy: true))', 'emit(lib.greet("a", loudly: true))'),
        ('tickets.gett("a")', 'tickets.get("a")'),
        ('tikets.get("a")', 'tickets.get("a")'),
        ("emit(None)", "emit(none)"),
        ("flow:stake f() -> @Critc", "flow:stake f() -> @Critic"),
        ("flow:commit verdict.aproved", "flow:commit verdict.approved"),
        ("flow:comit", "flow:commit"),
        ("flow:commit if true and true", "flow:commit if true && true"),
    ],
)
async def test_did_you_mean_is_a_quick_fix(editor, wrong, right):
    name, at = typed(editor, wrong)
    context = lsp.CodeActionContext([], [lsp.CodeActionKind.QuickFix])
    params = lsp.CodeActionParams(at["text_document"], WHOLE, context)
    [fix] = await editor.client.text_document_code_action_async(params)
    fixed = editor.edited(fix.edit)[name]
    typed(editor, right)
    assert fixed == editor.texts[name]


@pytest.mark.parametrize(
    "line, offered, not_offered",
    [
        ("emit(mo‸", "move ticket team tickets lib len llm input", "query"),
        ("def f(a):\n    for b in a:\n        ‸\nc = 1", "a b f", ""),
        ("def f(a):\n    return a\n‸", "f", "a"),
        ("if move.‸", "action query keys", "move"),
        ("x = [t.‸ for t in [ticket]]", "id state", "query"),
        ("x = [ticket] | map(t -> t.‸", "id state", "query"),
        ('emit("{move.q‸}")', "query", "move"),
        ('emit("see {move.‸', "query", "move"),
        ('if move.action == "‸":\n    pass', "search done", "move"),
        ('if ticket.state != "‸', "open closed", "done"),
        ("if move.action == ‸", '"search" move', '"open"'),
        ("match move.action:\n    ‸", '"search" "done"', '"open"'),
        ("for t in [ticket] {\n  emit(t.‸", "id", "query"),
        ("===SERVICES===\nf(a: ‸", "Ticket string", "move"),
        (
            "===SERVICES===\nboard.list-all()\n===MAIN===\nboard.list-a‸",
            "list-all",
            "move",
        ),
        ("x = ticket.id-mo‸", "move", "state"),
        ("===USE: ./step===\nstep.‸", "run", ""),
        ("def f(a, ‸", "", "_at_cursor_:"),
        ("llm.‸", "call verify classify", "len"),
        ('llm.verify("a").‸', "passed", "query"),
        ("json.‸", "parse", "len"),
        ("lib.‸", "greet", "len"),
        ("tickets.‸", "get move", "len"),
        ("tickets.move(‸", "id: to: ticket", ""),
        ('tickets.move(id: "a", ‸)', "to:", "id:"),
        ('tickets.move("a", to: "‸")', "inbox spam", "move"),
        ('llm.call("a", ‸', "schema: model:", "prompt:"),
        ('llm.call("a", schema: ‸', "Ticket", "model:"),
        ("# move.‸", "", "query len move"),
        ('emit("move.‸")', "", "query len move"),
        ("flow:stake f() -> @‸", "Critic out all", "any draft"),
        ("flow:await x <- @‸", "Critic any", "out"),
        ("flow:stake f(‸", "draft topic verdict", "text Critic"),
        ("flow:when verdict.‸", "approved", "draft"),
        ("flow:commit if @Critic.‸", "output committed", "draft"),
        ("flow:sta‸", "stake await", ""),
    ],
)
async def test_completion(editor, line, offered, not_offered):
    _, at = typed(editor, line)
    items = await editor.client.text_document_completion_async(
        lsp.CompletionParams(**at)
    )
    texts = {item.text_edit.new_text.strip() for item in items}
    assert {*offered.split()} <= texts and texts.isdisjoint(not_offered.split())


@pytest.mark.parametrize(
    "line, words",
    [
        ("emit(mo‸ve)", "move: {action: enum(search, done), query: string}"),
        ("emit(‸ticket)\nx = (", "ticket: Ticket"),
        ("emit(ticket.sta‸te)", "state: enum(closed, open)"),
        ("n‸ = [1.5]", "n: list(float)"),
        ('x = 1\nx = "a"\nemit(x‸)', "x: string"),
        ('lib.gr‸eet("a")', "greet(name, loudly=false) -> string\n```\n\nSays hello."),
        ('tickets.g‸et("a")', "tickets.get(id: string) -> Ticket\n```\n\nFinds one"),
        ("emit(te‸am)", "team: string"),
        ("le‸n([])", "-> int"),
        ('"a".up‸per()', "-> string"),
        ('llm.ver‸ify("a")', "Says whether the predicate holds"),
        ("flow:stake f() -> @Wri‸ter", "Writes it.\n\nrole: An author"),
        ("flow:commit ver‸dict", "verdict: {approved: boolean}"),
    ],
)
async def test_hover(editor, line, words):
    _, at = typed(editor, line)
    shown = await editor.client.text_document_hover_async(lsp.HoverParams(**at))
    assert words in shown.contents.value


@pytest.mark.parametrize(
    "line, active",
    [
        ("lib.greet(‸", "name"),
        ('lib.greet("a, (b", ‸)', "loudly=false"),
        ("lib.greet([1, 2‸", "name"),
        ('tickets.move(to: "inbox", id: ‸', "id: string"),
        ('emit(llm.classify(\n    upper("a"),\n    ‸', "categories"),
        ('"a" | lib.greet(‸', "loudly=false"),
        ("[1].take(‸", "count"),
        ("flow:stake write(topic, ‸", "words"),
    ],
)
async def test_signature_help(editor, line, active):
    params = lsp.SignatureHelpParams(**typed(editor, line)[1])
    shown = await editor.client.text_document_signature_help_async(params)
    [signature] = shown.signatures
    start, end = signature.parameters[shown.active_parameter].label
    assert signature.label[start:end] == active


async def test_symbols(editor):
    async def outline(line):
        params = lsp.DocumentSymbolParams(typed(editor, line)[1]["text_document"])
        return names(await editor.client.text_document_document_symbol_async(params))

    def names(symbols):
        return {each.name: names(each.children or ()) for each in symbols}

    script = await outline("def f(a):\n    b = a +\nc = 1")
    assert script == {"move": {}, "ticket": {}, "f": {"b": {}}, "c": {}}
    assert await outline("flow:") == {
        "f": {"Writer": {"draft": {}, "verdict": {}}, "Critic": {"text": {}}}
    }


async def test_semantic_tokens(editor):
    at = editor.type("a.slop", 'def f(a):\n    return len("😀{a}")\nb = f(1)\n')
    params = lsp.SemanticTokensParams(at["text_document"])
    data = (await editor.client.text_document_semantic_tokens_full_async(params)).data
    variable, parameter, function = range(3)
    assert [tuple(data[n : n + 5]) for n in range(0, len(data), 5)] == [
        (0, 4, 1, function, 1),
        (0, 2, 1, parameter, 1),
        (1, 11, 3, function, 2),
        (0, 8, 1, parameter, 0),
        (1, 0, 1, variable, 1),
        (0, 4, 1, function, 0),
    ]


@pytest.mark.parametrize(
    "line, file, number, word",
    [
        ('emit("{mo‸ve.query}")', "a.slop", 2, "move"),
        ("lib.gre‸et(1)", "lib.slop", 1, "greet"),
        ("lib.greet(1, loud‸ly: true)", "lib.slop", 1, "loudly"),
        ("tickets.mo‸ve(1, 2)", "host.slop", 4, "move"),
        ("llm.call(1, schema: list(Tic‸ket))", "host.slop", 1, "Ticket"),
        ("flow:stake f() -> @Cri‸tic", "a.slang", 9, "Critic"),
        ("flow:commit top‸ic", "a.slang", 0, "topic"),
    ],
)
async def test_definition(editor, line, file, number, word):
    params = lsp.DefinitionParams(**typed(editor, line)[1])
    found = await editor.client.text_document_definition_async(params)
    assert (found.uri, found.range.start.line) == (editor.uri(file), number)
    assert editor.at(file, found.range) == word


IMPORTING = (
    'flow "g" {\n import "a.slang" as sub\n agent A { await x <- @s‸ub commit }\n}'
)


async def test_across_an_import(editor):
    typed(editor, "flow:")
    at = editor.type("b.slang", IMPORTING)
    found = await editor.client.text_document_definition_async(
        lsp.DefinitionParams(**at)
    )
    assert editor.at(Path(found.uri).name, found.range) == '"f"'
    edit = await editor.client.text_document_rename_async(
        lsp.RenameParams(**at, new_name="part")
    )
    assert editor.edited(edit) == {
        "b.slang": editor.texts["b.slang"].replace("sub", "part")
    }


async def test_references_reach_files_that_are_not_open(editor):
    editor.save("b.slop", "===USE: ./lib as l===\nemit(l.greet(1))")
    editor.save("c.slop", "def greet(): pass\ngreet()")
    _, at = typed(editor, "lib.gr‸eet(1)")
    params = lsp.ReferenceParams(lsp.ReferenceContext(True), **at)
    found = await editor.client.text_document_references_async(params)
    assert [Path(each.uri).name for each in found] == ["a.slop", "b.slop", "lib.slop"]


@pytest.mark.parametrize(
    "line, old, files",
    [
        ('emit("{tic‸ket.id}")', "ticket", "a.slop"),
        ("emit(mo‸ve)", "move", "a.slop"),
        ("lib.gr‸eet(1)", "greet", "a.slop b.slop lib.slop"),
        ("lib.greet(1, lou‸dly: true)", "loudly", "a.slop b.slop lib.slop"),
        ("x: Ticket = llm.call(1, schema: Tic‸ket)", "Ticket", "a.slop host.slop"),
        ("emit([1] | map(it‸em -> item + 1))", "item", "a.slop"),
        ("flow:commit @Cri‸tic.output", "Critic", "a.slang"),
        ("flow:commit dra‸ft", "draft", "a.slang"),
    ],
)
async def test_rename(editor, line, old, files):
    editor.save("b.slop", "===USE: ./lib as l===\nemit(l.greet(1, loudly: true))")
    params = lsp.RenameParams(**typed(editor, line)[1], new_name="Other")
    texts = editor.edited(await editor.client.text_document_rename_async(params))
    assert texts == {
        name: re.sub(rf"\b{old}\b", "Other", editor.text_of(name))
        for name in files.split()
    }


@pytest.mark.parametrize(
    "line, new, why",
    [
        ("emit(mo‸ve)", "ticket", "already has a meaning"),
        ("emit(len(mo‸ve))", "len", "already has a meaning"),
        ('emit(mo‸ve, "{other}")', "other", "already has a meaning"),
        ("emit(mo‸ve)", "if", "an error"),
        ("emit(mo‸ve)", "two words", "not a name"),
        ("emit(mo‸ve)\nx = move +", "other", "mend the error"),
        ("if input:\n    ra‸te = 1\nemit(rate)", "other", "something else"),
        ("n = 1\ndef f():\n    ‸n = n + 1\nf()", "other", "something else"),
        ("‸n = 1\nemit(move.a-b)", "b", "meaning"),
        ("emit(lib.gr‸eet(1), keys(lib))", "other", "something else"),
        ('def ‸f(): pass\nemit("{f}")', "other", "printed"),
        ("def f(‸a): return a\ng = [f]\ng[0](a: 1)", "b", "by name"),
        ("emit(te‸am)", "other", "the host"),
        ("tickets.g‸et(1)", "other", "the host"),
        ("le‸n([])", "other", "does not define"),
        ("move.qu‸ery", "other", "only a name"),
        ("flow:commit top‸ic", "other", "the host"),
        ("flow:stake f(dra‸ft, bare)", "bare", "already has a meaning"),
        ("flow:commit dra‸ft", "topic", "already has a meaning"),
        ("flow:let ‸x = x", "y", "from the input"),
        ("flow:commit @Cri‸tic", "out", "an error"),
    ],
)
async def test_a_rename_that_would_change_the_meaning_is_refused(
    editor, line, new, why
):
    params = lsp.RenameParams(**typed(editor, line)[1], new_name=new)
    with pytest.raises(JsonRpcException, match=why):
        await editor.client.text_document_rename_async(params)


@pytest.mark.parametrize(
    "line, python",
    [
        ("‸emit(lib.greet(team))", "rt.emit("),
        ("flow:‸stake f() -> @out", 'me.stake("f"'),
    ],
)
async def test_the_generated_python_opens_at_the_cursor(editor, line, python):
    _, at = typed(editor, line)
    cursor = lsp.Range(at["position"], at["position"])
    params = lsp.CodeActionParams(
        at["text_document"], cursor, lsp.CodeActionContext([])
    )
    [action] = await editor.client.text_document_code_action_async(params)
    assert action.title == "Show the generated Python"
    place = [at["text_document"].uri, at["position"].line]
    command = lsp.ExecuteCommandParams("slopc.showPython", place)
    await editor.client.workspace_execute_command_async(command)
    shown = editor.client.shown_documents[-1]
    lines = Path(to_fs_path(shown.uri)).read_text().split("\n")
    assert python in "".join(
        each.strip() for each in lines[shown.selection.start.line :][:2]
    )
    assert not list(editor.folder.iterdir())


async def hints(editor, at):
    params = lsp.InlayHintParams(at["text_document"], WHOLE)
    found = await editor.client.text_document_inlay_hint_async(params)
    return {each.position.line: each.label for each in found}


async def test_inlay_hints(editor):
    text = (
        "for n in range(3):\n"
        '    emit(llm.call("a", model: "claude-haiku"))\n'
        "for n in range(4): emit(n)\n"
        'while llm.call("a"): pass\n'
    )
    found = await hints(editor, editor.type("a.slop", text))
    assert found[0].startswith("≤ 3 model calls · ≤ 9 requests · ≤ $0.")
    assert found[1].startswith("≤ 1 model call · ≤ 3 requests · ≤ $0.")
    assert found[2] == "≤ 4 rounds · no model calls"
    assert found[3].startswith("no bound on model calls")
    found = await hints(editor, typed(editor, "flow:")[1])
    assert found[4] == "≤ 1 model call · ≤ 3 requests · dollars unknown"


async def test_the_policy_and_the_prices_of_the_project(editor):
    editor.save(
        "pyproject.toml",
        '[tool.slopc]\ndefault-model = "m"\nprices = { m = [0, 100] }\n'
        '[tool.slopc.policy]\nallow = ["tickets.get"]\n',
    )
    line = 'tickets.move(llm.call("a", max_tokens: 1000), "spam")\n'
    for text, others in ((line, []), (line + "x = (", ["S104"])):
        name, at = typed(editor, text)
        found = await editor.findings(name)
        assert sorted(each.code for each in found) == ["K601", *others]
        assert (await hints(editor, at))[4].endswith("≤ $0.3000")
    editor.save("pyproject.toml", "[tool.slopc.policy]\nalow = []\n")
    editor.type("b.slop", "emit(1)")
    [found] = await editor.findings("b.slop")
    assert found.related_information[0].location.uri == editor.uri("pyproject.toml")


async def test_a_bad_file_does_not_end_the_server(editor):
    (editor.folder / "lib.slop").write_bytes(b"\xff\xfe\x00\xd8")
    for text in ("===USE: ./lib===", "x = " + "(" * 9_000, "\0", "a" * 2_000_001):
        at = editor.type("a.slop", text)
        assert await editor.findings("a.slop")
        at["position"] = lsp.Position(70, 70)
        assert not await editor.client.text_document_hover_async(lsp.HoverParams(**at))
    editor.type("a.slop", "emit(1)")
    assert not await editor.findings("a.slop")


async def test_a_missing_extra_is_named(monkeypatch, capsys):
    from slopc.cli import main

    monkeypatch.setitem(sys.modules, "pygls", None)
    assert main(["lsp"]) == 1
    assert "slopc[lsp]: pip install pygls" in capsys.readouterr().err
