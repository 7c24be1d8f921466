import re

from slopc.analysis.graph import mermaid
from tests.analysis.helpers import analysed

LABEL = r'"((?:[^"#<>&`|{};%\\]|#\d+;)+)"'
NODE = re.compile(rf"(n\d+)[\[({{/]+{LABEL}[\])}}/]+")
EDGE = re.compile(rf"(n\d+) (?:-->|-\.->)(?:\|{LABEL}\|)? (n\d+)")
OTHER = re.compile(rf"flowchart (TD|LR)|subgraph g\d+ \[{LABEL}\]|end")


def arrows(source, suffix=".slop"):
    """Each arrow by its labels. Every line must be one of Mermaid's plain forms."""
    labels, found = {}, set()
    for line in map(str.strip, mermaid(analysed(source, suffix)).splitlines()):
        if node := NODE.fullmatch(line):
            labels[node[1]] = node[2]
        elif edge := EDGE.fullmatch(line):
            found.add(
                " > ".join(filter(None, [labels[edge[1]], edge[2], labels[edge[3]]]))
            )
        else:
            assert OTHER.fullmatch(line), line
    return found


def test_a_script_shows_its_control_flow_and_calls():
    assert (
        arrows("""
    for step in range(10):  # not shown
        r = llm.call(prompt: "x", schema: {action: enum(search, done)})
        if step == 3:
            quiet = true
        if r.action == input.last:
            emit(answer: 1)
            stop
        web.search("x")
    """)
        == {
            "start > for step in range(10)",
            "for step in range(10) > llm.call",
            "llm.call > if r.action == input.last",
            "if r.action == input.last > yes > emit answer",
            "emit answer > stop",
            "if r.action == input.last > no > web.search",
            "web.search > for step in range(10)",
            "for step in range(10) > done > end",
        }
    )


def test_functions_callbacks_arms_and_handlers():
    assert (
        arrows("""
    def fetch(url):
        try:
            return web.get(url)
        catch RateLimitError:
            return fetch(url)
    match input.kind:
        one -> fetch(1)
        _ -> input.urls | map(u -> db.put(u))
    sorted(input.xs, x -> llm.ask(x, "y"))
    """)
        >= {
            "match input.kind > one > fetch(...)",
            "match input.kind > _ > for each u",
            "for each u > db.put",
            "fetch(...) > fetch",
            "try > web.get",
            "try > catch RateLimitError > fetch(...)",
            "lambda on line 9 > llm.ask",
        }
    )


def test_labels_cannot_break_out():
    found = arrows("""
    if input.x == "a\\"]; click n1 <b>%% `|{#}" and input.y != "z" * 1000 + "end" * 10:
        emit(1)
    """)
    assert any("#60;b#62;" in arrow for arrow in found)


def test_a_label_is_never_a_direction_statement():
    found = arrows('if input.x == "direction TB":\n    emit(1)')
    assert any("direction#32;TB" in arrow for arrow in found)


def test_an_empty_script():
    assert arrows("") == {"start > end"}


def test_a_flow_shows_agents_and_messages():
    source = """
    flow "a <review>" {
      agent Writer {
        model: "claude-haiku"
        tools: [search, tickets.get]
        stake write() -> @Critic, @all
        commit
      }
      agent Critic {
        await draft <- @Writer
        escalate @Human if draft.bad
        stake judge() -> @out
        commit
      }
      deliver: save()
    }
    """
    assert arrows(source, ".slang") == {
        "Writer > model > claude-haiku",
        "Writer > tool > search",
        "Writer > tool > tickets.get",
        "Writer > Critic",
        "Writer > @all > Critic",
        "Critic > out",
        "Critic > escalate > Human",
        "out > deliver > save",
    }
