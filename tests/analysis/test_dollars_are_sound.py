"""A model that bills every byte, and makes each reply as long and as wrong as it can."""

import json
import random
import re

import pytest

from slop_runtime import Limits, LLMReply, RunError
from slop_runtime.values.json_text import dumps
from slop_runtime.values.printing import text as printed
from slopc import ir
from slopc.analysis.plan import Pricing, plan
from slopc.facts.sizes import text_units
from slopc.facts.sizes.bounds import Sizes
from slopc.facts.sizes.texts import Texts
from slopc.pipeline import analyse, import_program

PRICES = {"small": (1.0, 5.0), "large": (15.0, 75.0)}
PRICING = Pricing("small", PRICES, {"tool": 300})
CHARACTERS = ["\U0001f600", "\x01", '"', "\u0390", "a ", "\n"]
RULES = {
    "text": 'input.word | "lit\U0001f600" | log | last | web.page() | input.tags[0]'
    ' | "{$text}{$any}" | $text + $text | str(web.raw())[:300] | upper($text)'
    " | join($list, $text) | json.stringify($any) | state.note | $text[:70] | $text * 3"
    ' | wrapped($text) | format_list($list) | replace($text, "a", "xyz") | $typed.why'
    ' | first($list, "x") | $call | format("\\{\\}\\{\\}", $any, $any) | ($text if input.n else $text)',
    "list": "notes | input.tags | [$text, $text] | words($text) | $list + $list | $list[:2]"
    " | [x + $text for x in $list] | take($list, 2) | sorted($list) | $typed.steps"
    " | values(seen) | list($text) | flatten([$list, $list]) | first(chunk($list, 2))",
    "any": "$text | $list | state | seen | input.n | {k: $any} | $typed | enumerate($list)",
    "typed": "llm.call($any, {why: string, steps: list(string, max: 3)}, $options)",
    "call": "llm.call($any, $options) | llm.ask($any, $text, $options)"
    " | llm.refine($any, $list, $options) | llm.verify($any, $options).reason"
    " | llm.synthesize($list, goal: $text, $options) | llm.call($text, messages: chat, $options)"
    ' | llm.classify($any, ["a", $text], $options).reason | llm.choose($list, $options).reason'
    ' | llm.complete($any, tools: ["grep"], max_iterations: 3, $options).output'
    " | llm.complete($text, tools: [], max_iterations: 2, $options).output"
    " | str(models.chat(chat, max_tokens: 30).reply) | llm.find($list, $text, $options).reason"
    " | str(llm.ground($text, $list[:2], $options))",
    "options": 'max_tokens: 40 | max_tokens: 300, model: "large" | max_tokens: 20, system: $text'
    ' | max_tokens: 30, guards: ["ascii_only"] | max_tokens: 9, guards: [r -> len(str(r)) < 3]',
    "step": "last = $call | notes.append($text) | log += $text | notes = notes + [$text]"
    ' | log = "{log}, {last}" | state.note = $text | seen[str(i)] = $text | extend(notes, $list)'
    ' | chat.append({role: "user", content: $text}) | alias.append($text) | last = $text',
}
RULES = {rule: choices.split(" | ") for rule, choices in RULES.items()}
PRELUDE = """\
===SERVICES===
web.page() -> string(max: 400)
web.raw() -> any
===INPUT===
schema: {word: string(max: 300), tags: list(string(max: 200), max: 3), n: int(min: 0, max: 9)}
===MAIN===
def wrapped(text):
    return "<{text}>"
log = ""
last = "x"
notes = ["n"]
alias = notes
seen = {a: "b"}
state = {note: "s"}
chat = [{role: "user", content: "hi"}]
"""


def expand(chance, text, depth, rules=RULES):
    def fill(found):
        choices = rules[found[1]]
        chosen = chance.choice(
            choices if depth > 0 else choices[: max(len(choices) // 4, 1)]
        )
        return expand(chance, chosen, depth - 1, rules)

    # Quotes do not nest, so what goes into a string is a variable.
    text = text.replace('"{$text}{$any}"', '"{log}{input.word}{notes}"')
    return re.sub(r"\$(\w+)", fill, text)


def script(chance):
    steps = [expand(chance, "$step", 2) for _ in range(3)] + [
        expand(chance, "$call", 3)
    ]
    body = "".join(f"    try:\n        {s}\n    catch:\n        pass\n" for s in steps)
    return f"{PRELUDE}for i in range({chance.randint(1, 3)}):\n{body}"


def flow(chance):
    def agent(name, other):
        setting = chance.choice(
            ["", "tools: [grep]", 'model: "large"', "retry: 2", 'role: "\u00e9diteur"']
        )
        steps = [
            f'let a = stake draft("x") -> @{other}',
            f"await got <- @{other}",
            chance.choice(
                [
                    f"let b = stake revise(got, got.why, all: [a, got]) -> @{other}",
                    "let b = [a, a]",
                ]
            ),
            chance.choice(
                ["await more <- @any", f"await more <- @{other} (count: 1)", ""]
            ),
            chance.choice(
                [
                    'stake rate(b) -> @out output: { why: "string" }',
                    "stake end() -> @out",
                ]
            ),
            "commit",
        ]
        return f"agent {name} {{\n{setting}\n" + "\n".join(steps) + "\n}\n"

    return f'flow "f" {{\n{agent("A", "B")}{agent("B", "A")}}}\n'


class Hostile:
    def __init__(self, chance):
        self.chance = chance
        self.character = chance.choice(CHARACTERS)

    def text(self, characters):
        return (self.character * characters)[:characters]

    def __call__(self, request):
        tokens = request.max_tokens or 4096
        room = tokens * (4 if self.character == "\x01" else 8)
        text = self.text(room).encode()[:room].decode(errors="ignore")
        if request.schema and self.chance.random() < 0.4:
            fields = {
                "passed": True,
                "steps": [],
                "indices": [],
                "category": "a",
                "confidence": 1,
            }
            fields = {
                k: v
                for k, v in fields.items()
                if k in request.schema.get("properties", ())
            }
            long = "why" if "why" in request.schema.get("properties", ()) else "reason"
            spare = max(room - len(json.dumps(fields | {long: ""})), 0)
            each = len(json.dumps(self.character, ensure_ascii=False).encode()) - 2
            text = json.dumps(
                fields | {long: self.character * (spare // each)}, ensure_ascii=False
            )
        elif request.tools and self.chance.random() < 0.9:
            text = text[: len(text) // 2] + "\nTOOL_CALL: grep({})"
        sent = [request.system or "", *(m["content"] or "" for m in request.messages)]
        sent += [json.dumps(request.schema)] * 2 if request.schema else []
        sent += [json.dumps(request.tools)] if request.tools else []
        billed = sum(len(part.encode()) + 10 for part in sent)
        return LLMReply(text, billed, tokens)


def overspent(source, name, chance):
    """What passed the plan. None if the plan has no figure, and so was not put to the test."""
    analysis = analyse(source, name)
    report = plan(analysis, PRICING)
    if report.cost is None:
        return None
    agent, found = import_program(analysis, "agent"), []
    for _ in range(3):
        model = Hostile(chance)
        given = {"word": model.text(300), "tags": [model.text(200)] * 3, "n": 9}
        web = {
            "page": lambda m=model: m.text(400),
            "raw": lambda m=model: [m.text(999)],
        }
        requests = []

        def recorded(request, model=model, requests=requests):
            requests.append(reply := model(request))
            return reply

        try:
            usage = agent.run(
                given if name.endswith(".slop") else {},
                llm=recorded,
                model="small",
                prices=PRICES,
                services={"web": web},
                tools={"grep": lambda: "r" * 300},
                limits=Limits(llm_calls=200),
                middleware=[no_waiting],
                on_event=lambda event: None,
            ).usage
        except RunError as failure:
            usage = failure.result.usage
        used = usage.llm_calls, usage.input_tokens, usage.output_tokens, usage.cost
        bounds = (
            report.llm_requests,
            report.input_tokens,
            report.output_tokens,
            report.cost,
        )
        found += [(a, b) for a, b in zip(used, bounds) if a > b]
        # A model function is tried once where a provider is tried three times.
        if not name.endswith(".slang") and 3 * usage.input_tokens > report.input_tokens:
            found.append((3 * usage.input_tokens, report.input_tokens))
    return found


async def no_waiting(request, call_next):
    return None if request.kind == "sleep" else await call_next(request)


@pytest.mark.parametrize(
    "write, name, count", [(script, "a.slop", 30), (flow, "a.slang", 6)]
)
def test_no_run_passes_its_plan(write, name, count):
    tested = 0
    for seed in range(count):
        chance = random.Random(seed)
        source = write(chance)
        found = overspent(source, name, chance)
        assert not found, f"{found} with seed {seed} in\n{source}"
        tested += found is not None
    assert tested > count / 2


@pytest.mark.parametrize(
    "rule, value, prompt",
    [
        ("CHARACTER", 2, "llm.call(input.word)"),
        ("ESCAPED", 4, "llm.call(json.stringify(input.tags))"),
        ("REPLY_TOKEN", 4, 'llm.call(llm.call("x"))'),
    ],
)
def test_a_broken_rule_is_noticed(monkeypatch, rule, value, prompt):
    def is_noticed():
        return any(
            overspent(PRELUDE + prompt, "a.slop", random.Random(n)) for n in range(4)
        )

    assert not is_noticed()
    monkeypatch.setattr(text_units, rule, value)
    assert is_noticed()


def test_no_value_passes_its_size():
    """A request's own words leave slack, in which a small fault of a rule could hide."""
    compared = 0
    for seed in range(40):
        chance = random.Random(seed)
        rules = {
            **RULES,
            "call": ["web.page()"],
            "typed": ["{why: last, steps: notes}"],
        }
        steps = [expand(chance, "$step", 1, rules) for _ in range(4)]
        steps += [f"emit({expand(chance, '$any', 3, rules)})" for _ in range(8)]
        body = "".join(
            f"    try:\n        {s}\n    catch:\n        emit(0)\n" for s in steps[4:]
        )
        changes = "".join(
            f"    try:\n        {s}\n    catch:\n        pass\n" for s in steps[:4]
        )
        source = f"{PRELUDE}for i in range(2):\n{changes}if true:\n{body}"
        analysis = analyse(source, "a.slop")
        texts = Texts(Sizes(analysis.facts))
        values = [each.args[0] for each in analysis.facts.tree.nodes(ir.Emit)[::2]]
        agent = import_program(analysis, "agent")
        for character in "\U0001f600", "\x01", "\u0390 ":
            word = (character * 999)[:999]
            given = {"word": word[:300], "tags": [word[:200]] * 3, "n": 9}
            web = {
                "page": lambda word=word: word[:400],
                "raw": lambda word=word: [word],
            }
            outputs = agent.run(given, services={"web": web}).outputs
            for node, value, line in zip(values, outputs, steps[4:], strict=True):
                sent = value if isinstance(value, str) else dumps(value)
                forms = {"printed": printed(value), "json": dumps(value), "sent": sent}
                for form, written in forms.items() if value != 0 else ():
                    size = texts.size(node, form)
                    assert len(written.encode()) <= size, f"{form}: {line} in\n{source}"
                    compared += size < float("inf")
    assert compared > 1000
