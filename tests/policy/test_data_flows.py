"""Each row has the sources that can reach its argument, and no others."""

import pytest

import slopc
from slopc.analysis.plan import plan
from slopc.pipeline import analyse

START = 'page = web.fetch(url: "u")\n'
WEB, BOTH = "web.fetch", "llm web.fetch"


def flows(source, filename="agent.slop", files=None):
    return plan(analyse(source, filename, loader=(files or {}).get)).data_flows


# What `to` holds after each of these.
SCRIPTS = [
    ('to = "a"', ""),
    ("to = input.to", "input"),
    ("to = team", "team"),
    ("to = page\nto = input.to", "input"),
    ('to = "<{page.title}>" + input.domain', "input web.fetch"),
    ("to = llm.call(page)", BOTH),
    ('to = llm.call("x", system: page, model: input.model)', BOTH),
    ('to = llm.call("x", messages: [{role: "user", content: page}])', BOTH),
    ('to = llm.call("x", attachments: [{media_type: "a/b", url: page}])', BOTH),
    ("to = contacts.find(page)", "contacts.find web.fetch"),
    ('to = pause "Who? {page}"', "pause"),
    # Choices
    ("to = llm.call(page, schema: {ok: bool, why: string}).ok", "choice"),
    ("to = llm.call(page, schema: {ok: bool, why: string}).why", BOTH),
    ("to = llm.call(page, schema: {ok: bool}).unlisted", BOTH),
    ("to = llm.call(page, schema: {ok: bool})", "choice " + BOTH),
    ("to = llm.call(page, schema: {k: list(enum(a, b))}).k", "choice"),
    ("to = llm.call(page, schema: {k: enum(page.words)}).k", BOTH),
    ("to = input.people[llm.call(page, schema: {i: int}).i]", "choice input"),
    ("to = input.people[input.i]", "input"),
    ('to = "a" if page.ok else "b"', "choice"),
    ('to = "a"\nif page.ok: to = "b"', "choice"),
    ("def f():\n    if page.ok: return 1\n    return 2\nto = f()", "choice"),
    ("to = input.people | filter(p -> p in page)", "choice input"),
    ("to = []\nfor p in input.people:\n    if page.ok: continue\n    to.append(p)", "choice input"),
    ("to = llm.classify(page, input.teams).category", "choice input"),
    ("to = llm.choose(input.people, context: page).choice", "choice input"),
    ("to = llm.verify(page).passed", "choice"),
    ("to = llm.verify(page).reason", BOTH),
    # Containers
    ("m = {a: input.to, b: page}\nto = m.a", "input"),
    ("m = {a: input.to, b: page}\nto = m[input.key]", "input web.fetch"),
    ("m = {}\nn = m\nn.a = page\nto = m.a", WEB),
    ("m = {}\nm[page] = 1\nto = keys(m)", WEB),
    ("m = {}\nm.update({a: page, b: 1})\nto = m.a", WEB),
    ("to = merge({a: input.to}, {b: page}).a", "input"),
    ("to = []\nfor x in [to]: x.append(page)", WEB),
    ("xs = [page, input.to]\nxs.reverse()\nto = xs[1]", "input web.fetch"),
    ("_, to = [page, input.to]", "input"),
    ("for a, b in zip(input.people, page): to = a", "input"),
    ("page.note = llm.call('x')\nto = page.author", WEB),
    ("page.note = llm.call('x')\nto = input.to", "input"),
    ("a = input.box\na.items.append(page)\nto = input.box.items[0]", "input web.fetch"),
    ("shared.append(page)\nto = shared", "shared web.fetch"),
    ("m = json.parse('[]')\nn = m\nn.append(page)\nto = m", WEB),
    ("match {a: page, b: 1}:\n    {a: x} -> to = x", "choice web.fetch"),
    # Functions
    ("def wrap(x): {v: [x]}\nwrap(page)\nto = wrap(input.to).v", "input"),
    ("def add(xs, x): xs.append(x)\na = []\nto = []\nadd(a, page)\nadd(to, team)", "team"),
    ("def run(f): f()\nrun(() -> page)\nto = run(() -> input.to)", "input"),
    ("def last(n, x): last(n - 1, x) if n else x\nto = last(9, page)", WEB),
    ('to = ""\ndef grow(): to += page\ngrow()', WEB),
    ("def f(x = page): x\nto = f()", WEB),
    ('to = reduce([1], (all, x) -> all + page, "")', WEB),
    ("f = upper\nto = f(page)", WEB),
    ("to = {f: x -> page}.f(1)", WEB),
    ("seen = []\nllm.call(page, guards: [{check: t -> seen.append(t)}])\nto = seen", BOTH),
    # Errors, the store and memory
    ("try: int(page)\ncatch e: to = e.message", WEB),
    ("def f(): error('no', {x: page})\ntry: f()\ncatch e: to = e.x", WEB),
    ("try: crm.get()\ncatch e: to = e.message", "crm.get"),
    ("try: llm.call('x', schema: {ok: bool}).ok\ncatch e: to = str(e)", "choice llm"),
    ('store_set("a", page)\nstore.set("b", team)\nto = store_get("b")', "team"),
    ('store(input.key, page)\nto = load("b")', WEB),
    ("store_set(page, 1)\nto = store_keys()", "choice web.fetch"),
    ('mem_save("b", "k", page)\nto = mem_load("b", "k")', "memory web.fetch"),
    ('mem_save("b", "k", page)\nto = mem_load("b", "other")', "memory"),
    ('mem_save("b", "k", 1, description: page)\nto = mem_list("b")', "memory web.fetch"),
    ('to = llm.complete("x", tools: ["read"]).output', "llm read"),
]  # fmt: skip


@pytest.mark.parametrize("code, sources", SCRIPTS)
def test_a_script(code, sources):
    found = flows(f"{START}to = none\n{code}\nmail.send(to: to)\n")
    assert found["mail.send.to"] == sources.split()


@pytest.mark.parametrize(
    "code, row, sources",
    [
        ("mail.send(page)", "mail.send.0", WEB),
        ("notify(text: page)", "notify.text", WEB),
        ("f = mail.send\nf(to: page)", "mail.send.to", WEB),
        ("def go(s): s.send(to: page)\ngo(mail)", "mail.send.to", WEB),
        ("map([page], mail.send)", "mail.send.0", WEB),
        ("if page.ok:\n    to = input.to\n    mail.send(to: to)", "mail.send.to", "input"),
        ('tools.call("save", {path: team, text: page})', "save.path", "team"),
        ('tools.call("save", page)', "save.*", WEB),
        ('__mcp_call__("git", "push", {to: page})', "git.push.to", WEB),
        ('llm.complete(page, tools: ["a", "b"])', "a.*", "a b " + BOTH),
        ("llm.complete(page)", "tools.*.*", "llm tools.* web.fetch"),
    ],
)  # fmt: skip
def test_the_name_of_a_row(code, row, sources):
    assert flows(START + code)[row] == sources.split()


def test_declared_arguments_go_by_name_also_as_a_models_tool():
    found = flows("""===SERVICES===
mail.send(to: string, urgent: bool?)
crm.flag(id: string, level: enum(low, high))
===MAIN===
mail.send(input.to, true)
llm.complete("Go", tools: ["crm.flag"])
""")
    assert found == {
        "crm.flag.id": ["crm.flag", "llm"],
        "crm.flag.level": ["choice"],
        "mail.send.to": ["input"],
        "mail.send.urgent": [],
    }


def test_the_module_leaves_out_the_rows_of_input_and_globals(tmp_path):
    source = tmp_path / "agent.slop"
    source.write_text("mail.send(to: input.to, cc: team, text: llm.call(input.about))")
    assert slopc.load(source).PLAN.data_flows == {"mail.send.text": ["input", "llm"]}


FLOW = """
flow "f" (to: "string") {
  agent Reader { tools: [browse]  stake read("news") -> @Writer  commit }
  agent Writer {
    await news <- @Reader
    let draft = stake write("a mail") output: { urgent: "boolean", text: "string" }
    commit draft.urgent
  }
  agent Clerk { commit to }
  deliver: send(to: to || "", bare: to, clerk: Clerk || "", reader: @Reader.output)
  deliver: file(@Clerk.output)
}
"""


def test_a_flow():
    found = flows(FLOW, "f.slang")
    assert found["browse.*"] == found["send.reader"] == ["browse", "input", "llm"]
    assert found["send.to"] == found["file.0"] == ["input"]
    # Where the parameter is missing, its bare name gives the flow's result.
    assert "llm" in found["send.bare"]
    assert found["send.result"] == ["browse", "choice", "input", "llm"]


@pytest.mark.parametrize(
    "sender, receiver",
    [
        ("stake look() -> @B", "await x <- @A"),
        ("stake look() -> @all", "await x <- @any"),
        ("stake look() -> @B", "await x <- * (count: 1)"),
        ("stake look() -> @B", "await x <- *"),
        ("let y = stake look()  commit 1 if false  escalate @B", "await x <- @A"),
        ("stake look()", "let x = @A.output"),
        ("stake look()", "let x = @A"),
    ],
)
def test_every_way_from_one_agent_to_another(sender, receiver):
    flow = f"""flow "f" {{
      agent A {{ tools: [browse]  {sender} }}
      agent B {{ tools: [send]  {receiver}  stake act() }}
      agent C {{ tools: [other]  stake act() }}
    }}"""
    found = flows(flow, "f.slang")
    assert "browse" in found["send.*"]
    assert "browse" not in found["other.*"]


def test_an_imported_flow():
    files = {
        "a.slang": 'flow "a" { agent A { tools: [browse] stake x() -> @out commit } }'
    }
    flow = 'flow "f" { import "a" as a  agent B { commit a }  deliver: save() }'
    assert flows(flow, "f.slang", files)["save.result"] == ["browse", "input", "llm"]


CHILDREN = {
    "echo.slop": "emit(said: input.text, seen: web.fetch())\nmail.send(to: input.text)",
    "grow.slop": "input.xs.append(web.fetch())\ninput.xs",
    "ask.slang": 'flow "a" { agent A { stake x() -> @out commit } }',
}


@pytest.mark.parametrize(
    "code, sources",
    [
        ("echo.run({text: crm.get()})\nto = echo.run({text: team}).outputs[0].said", "team"),
        ("to = echo.run({text: 1}).outputs[0].seen", WEB),
        ("to = grow.run({xs: []}).value", WEB),
        ("to = ask.run({about: team}).outputs", "llm team"),
    ],
)  # fmt: skip
def test_agents_that_call_agents(code, sources):
    uses = f"===USE: ./{code.split('.run')[0].split()[-1]}===\n"
    found = flows(f"{uses}===MAIN===\n{code}\nsink.put(to: to)", files=CHILDREN)
    assert found["sink.put.to"] == sources.split()
    assert "input" not in found.get("mail.send.to", ())


def test_a_flow_that_imports_a_script_and_asks_a_person():
    flow = """flow "f" {
      import "echo.slop" as step
      agent A { await x <- @Human  commit x }
      deliver: save(said: step.said, seen: step.seen, answer: @A.output)
    }"""
    found = flows(flow, "f.slang", CHILDREN)
    assert found["mail.send.to"] == ["input"]
    assert WEB in found["save.seen"]
    assert found["save.answer"] == ["pause"]


def test_a_pause_whose_answer_goes_to_a_method_compiles():
    source = 'm = {}\nwho = pause("Who?")\nm.update({to: who})\nmail.send(to: m.to)'
    assert '"mail.send.to": ["pause"]' in slopc.compile_source(source)
