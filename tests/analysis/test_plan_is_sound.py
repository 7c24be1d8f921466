"""Whatever the program and whatever the replies, no run uses more than the plan."""

import json
from collections import Counter

from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from slop_runtime import Limits, LLMReply, RunError
from slopc.analysis.plan import plan
from slopc.pipeline import analyse, import_program

SEEDED = settings(
    derandomize=True, database=None, deadline=None, suppress_health_check=HealthCheck
)
CEILING = Limits(iterations=1000, llm_calls=300, service_calls=1000, value_size=5000)

# Each `$word` is filled in by that rule. The first choices of a rule end the descent.
SLOP = {
    "number": "0 | 2 | 3 | n | m | min(input.n, 3) | len($list) | $number + 1 | n * 2"
    " | $number - 1 | max($number, 1) | $number / 2 | box.size | $ask.count",
    "list": "[1, 2] | xs | ys | box.items | range(3) | range($number) | [] | copy($list)"
    " | take(input.items, $number) | range($number, $number) | input.items[:$number]"
    " | $list[$number:] | $list[-2:] | ($list + $list) | drop($list, $number)"
    " | map($list, x -> $value) | filter($list, x -> $test) | $ask.items | keys(seen)"
    " | sorted($list, (a, b) -> $value) | [$value for x in $list for y in $list]"
    " | ($list if $test else $list) | take(web.list(), 2) | flat_map($list, x -> $list)"
    " | input.items[n:n + 2] | first(chunk($list, 2) + [[]]) | concat($list, $list) | unique($list, db.put)",
    "value": "1 | web.get() | db.put(1) | $ask.count | lookup() | $number"
    ' | len(llm.call(prompt: "x")) | len(llm.ground("x", $list)) | chosen()'
    " | reduce($list, (a, b) -> web.get(), 0) | sum($list, x -> db.put(x))"
    ' | len(llm.ask("x", "y", guards: [r -> web.get() > 0])) | __mcp_call__("db", "put")',
    "ask": 'llm.call(prompt: "x", schema: {count: int(min: 0, max: 3),'
    " items: list(int, max: 3)})",
    "test": "true | web.get() > 1 | input.n > 2 | $value > 0 | ($test and $test)"
    " | any($list, x -> $test)",
    "limit": " | with limit($number) | with limit(2) | with parallel(2)",
    "simple": "$value | xs.append($value) | ys = $list | xs = $list | n = $number"
    " | n += 1 | ys += $list | ys = ys + [1] | box.items = $list | extend(ys, $list)"
    " | box.items.append(1) | seen[$value] = 1 | chosen = () -> $value | m = $number",
    "leave": 'stop | error("no") | return 1',
}
SLOP = {rule: choices.split(" | ") for rule, choices in SLOP.items()}
COUNTERS = [
    ("0", "# < $number", "+= 1"),
    ("$number", "# <= 4 and $test", "+= 2"),
    ("$number", "# > 0", "-= 1"),
    ("0", "# != 3", "+= 1"),
]
TESTED = [
    "ys = input.items\nassert(len(ys) < $number)",
    "ys = input.items\nif len(ys) > 2:\n    ys = $list",
    "m = input.n\nif m > 2 or $test:\n    stop",
    "if len(ys) > $number:\n    error(1)\n$simple",
    "descend($number)",
    "k = 0\nfor x in input.items:\n    if $test and k < $number:\n        $value\n        k += 1",
]
PRELUDE = """
xs = [1]
ys = []
n = 2
m = 1
seen = {}
box = {size: 2, items: [1, 2]}
chosen = () -> db.put(0)
def descend(depth):
    if depth > 0:
        db.put(descend(depth - 1))
        descend(depth - 2)
"""


def _starts_statement(line):
    return line[4] != " " and not line.strip().startswith(("elif", "else", "catch"))


def expand(draw, text, depth):
    head, mark, rest = text.partition("$")
    if not mark:
        return text
    rule = next(rule for rule in SLOP if rest.startswith(rule))
    choices = SLOP[rule] if depth > 0 else SLOP[rule][:4]
    filled = expand(draw, draw(st.sampled_from(choices)), depth - 1)
    return head + filled + expand(draw, rest[len(rule) :], depth)


def block(draw, depth, functions, in_loop=False):
    def inner(header, in_loop=in_loop):
        body = block(draw, depth - 1, functions, in_loop)
        return [expand(draw, header, 2), *(f"    {line}" for line in body)]

    lines = []
    for _ in range(draw(st.integers(1, 3))):
        kinds = ["simple", "spend", "call", "for", "for", "if", "while", "try", "match"]
        kinds += ["counter", "tested"]
        match draw(st.sampled_from(kinds if depth else kinds[:3])):
            case "call" if functions:
                name = draw(st.sampled_from(functions))
                lines.append(expand(draw, f"{name}($list, $number)", 1))
            case "simple":
                lines.append(expand(draw, "$simple", 2))
            case "for":
                lines += inner("for item in $list $limit:", True)
            case "while":
                lines += inner("while $test with limit($number):", True)
            case "counter":
                counter = f"c{depth}"
                start, test, step = draw(st.sampled_from(COUNTERS))
                header, *body = inner(f"while {test}:".replace("#", counter), True)
                spots = [i for i, line in enumerate(body) if _starts_statement(line)]
                body.insert(draw(st.sampled_from(spots)), f"    {counter} {step}")
                lines += [expand(draw, f"{counter} = {start}", 1), header, *body]
            case "tested":
                lines += expand(draw, draw(st.sampled_from(TESTED)), 1).split("\n")
                lines += inner("for item in ys + input.items[:m]:", True)
            case "if":
                lines += inner("if $test:") + inner("elif $test:") + inner("else:")
            case "try":
                lines += inner("try:") + inner("catch:")
            case "match":
                arms = ("1 -> $value", "2 if $test -> $value", "_ -> $value")
                lines += [
                    "match web.get():",
                    *(expand(draw, f"    {a}", 1) for a in arms),
                ]
            case _:
                lines.append(expand(draw, "$value", 1))
    if draw(st.integers(0, 5)) == 5 and depth < 2:
        ways = [*SLOP["leave"], *["break", "continue"] * in_loop]
        lines.append(draw(st.sampled_from(ways)))
    return lines


@st.composite
def scripts(draw):
    lines, functions = [], []
    for name in ("f", "g")[: draw(st.integers(0, 2))]:
        body = block(draw, 1, functions)
        lines += [f"def {name}(xs, m):", *(f"    {line}" for line in body)]
        functions.append(name)
    ending = ["for x in xs + ys + box.items:", "    db.last(x)"]
    return PRELUDE + "\n".join(lines + block(draw, 2, functions) + ending) + "\n"


@st.composite
def flows(draw):
    names = ["A", "B", "C"][: draw(st.integers(1, 3))]
    addresses = st.sampled_from([*names, "out", "all"])

    def steps(depth):
        found = []
        for _ in range(draw(st.integers(1, 3))):
            choices = [f"stake work() -> @{draw(addresses)}"] * 2 + [
                'let mood = stake rate() output: { ok: "boolean" }',
                "await note <- @any",
                "commit if round > 3",
            ]
            if depth:
                test = draw(st.sampled_from(["round > 2", "false", "mood.ok"]))
                choices.append(f"repeat until {test} {{\n{steps(depth - 1)}\n}}")
                choices.append(
                    f"when {test} {{\n{steps(0)}\n}} else {{\n{steps(depth - 1)}\n}}"
                )
            found.append(draw(st.sampled_from(choices)))
        return "\n".join(found)

    setting = st.sampled_from(["", "tools: [search, fetch]"])
    agents = "".join(
        f"agent {name} {{\n{draw(setting)}\n{steps(1)}\ncommit\n}}\n" for name in names
    )
    budget = draw(st.sampled_from(["", "budget: rounds(1)", "budget: rounds(4)"]))
    return f'flow "random" {{\n{agents}deliver: save()\n{budget}\n}}\n'


class World:
    """A model and services that answer at random, sometimes badly, and count calls."""

    def __init__(self, random):
        self.random = random
        self.calls = Counter()
        self.output_tokens = 0

    def function(self, name, answer=lambda random: random.randrange(4)):
        def call(*args, **kwargs):
            self.calls[name] += 1
            if self.random.random() < 0.03:
                raise RuntimeError("down")
            return answer(self.random)

        return call

    def model(self, request):
        random = self.random
        fits = {
            "count": random.randrange(5),
            "items": [1] * random.randrange(5),
            "ok": random.random() < 0.3,
            **dict.fromkeys(["content", "source", "direction"], "x"),
            "strength": 1,
        }
        text = "no" if random.random() < 0.1 else f"```json\n{json.dumps(fits)}\n```"
        if request.agent and random.random() < 0.5:
            text = f'TOOL_CALL: {random.choice(["search", "fetch"])}({{}})'
        tokens = request.max_tokens or 4096
        self.output_tokens += tokens
        return LLMReply(text=text, input_tokens=1, output_tokens=tokens)

    def options(self):
        web = {
            "get": self.function("web.get"),
            "list": self.function("web.list", lambda r: [1] * r.randrange(6)),
        }
        db = {name: self.function(f"db.{name}") for name in ("put", "last")}
        return {
            "llm": self.model,
            "services": {"web": web, "db": db},
            "globals": {"lookup": self.function("lookup")},
            "tools": {name: self.function(name) for name in ("search", "fetch")},
            "deliverers": {"save": self.function("save")},
            "on_event": lambda event: None,
        }


def assert_within_plan(source, filename, random):
    """Gives whether the plan had a bound on everything, so that it was put to the test."""
    analysis = analyse(source, filename)
    report = plan(analysis)
    agent = import_program(analysis, "agent")
    bounds = agent.PLAN
    assert bounds == report.plan
    for _ in range(4):
        world, questions = World(random), []

        async def count_questions(request, call_next, questions=questions):
            follows_tool = len(request.kwargs.get("messages", ())) > 1
            if request.kind == "llm" and "feedback" not in request.kwargs:
                questions += [request] * (not follows_tool)
            return await call_next(request)

        given = {"n": random.randrange(6), "items": list(range(random.randrange(6)))}
        options = {
            "limits": CEILING,
            "middleware": [count_questions],
            **world.options(),
        }
        try:
            usage = agent.run(given, **options).usage
        except RunError as failure:
            usage = failure.result.usage
        used = [
            ("iterations", usage.iterations, bounds.iterations),
            ("requests", usage.llm_calls, report.llm_requests),
            ("questions", len(questions), bounds.llm_calls),
            ("tokens", world.output_tokens, report.output_tokens),
        ]
        unlisted = None if "*" in bounds.service_calls else 0
        for name, count in world.calls.items():
            used.append((name, count, bounds.service_calls.get(name, unlisted)))
        for what, count, bound in used:
            assert bound is None or count <= bound, f"{what} in\n{source}"
    return not report.unbounded


def test_scripts_stay_within_their_plan():
    bounded = []

    @settings(SEEDED, max_examples=60)
    @given(scripts(), st.randoms(use_true_random=True))
    def run(source, random):
        bounded.append(assert_within_plan(source, "agent.slop", random))

    run()
    assert sum(bounded) > len(bounded) / 3


@settings(SEEDED, max_examples=30)
@given(flows(), st.randoms(use_true_random=True))
def test_flows_stay_within_their_plan(source, random):
    assert assert_within_plan(source, "agent.slang", random)
