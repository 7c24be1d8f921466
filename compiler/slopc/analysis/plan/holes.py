"""The words for each reason why a prompt, or its price, may have no bound."""

from slop_runtime.base.extras import how_to_install
from slop_runtime.spec.prices import list_name
from slopc import ir
from slopc.analysis.plan.amounts import Cause
from slopc.facts.model_calls import ANY_NAME, DEFAULT_MODEL
from slopc.facts.sizes.text_units import Hole, HoleKind

_CUT = "cut it in the prompt, as in `str(...)[:N]`"
_WORDS: dict[HoleKind, tuple[str, str]] = {
    "input": (
        "{} may be of any length",
        f"give it a `max` in ===INPUT===, as in `string(max: N)`, or {_CUT}",
    ),
    "service": (
        "{} may be of any length",
        f"declare it with a `max` in ===SERVICES===, or {_CUT}",
    ),
    "pause": (
        "{} may be of any length",
        "give the pause a schema with a `max`, or pass `--assume input=BYTES`",
    ),
    "record": (
        "{} may hold more than its listed fields",
        f"put only fields that have a `max` in the prompt, or {_CUT}",
    ),
    "count": (
        "this may be repeated any number of times",
        f"give the count a bound, or {_CUT}",
    ),
    "itself": (
        "{} is built from itself",
        f"grow it with `+=` on a variable, or {_CUT}",
    ),
    "flow input": (
        "the flow's input may be of any length",
        "state its size with `--assume input=BYTES`",
    ),
    "attachment": (
        "an attachment may take any number of tokens",
        "state the most with `--assume attachment=TOKENS`",
    ),
    "tools": (
        "the host's tools may have descriptions and answers of any length",
        "state the most with `--assume tool=BYTES`",
    ),
    "any tools": (
        "this may offer any number of tools",
        'name them in the call, as in `tools: ["search"]` or `tools: []`',
    ),
    "other": ("{} has no known length", _CUT),
}
_WORDS["global"] = _WORDS["service"]


def of_text(hole: Hole) -> Cause:
    message, hint = _WORDS[hole.kind]
    if "{}" in message or hole.kind == "count":
        message = message.format(_subject(hole)) + ", and goes into a prompt"
    return Cause(hole.node.span, "text", message, hint)


def _subject(hole: Hole) -> str:
    steps = "".join("[...]" if step is None else f".{step}" for step in hole.path)
    match hole.node:
        case ir.Name(var=var):
            return f"`{var.name}{steps}`"
        case ir.HostName(name=name):
            return f"`{name}{steps}`"
        case ir.ServiceCall(service=service, method=method):
            return f"`{service}.{method}(...){steps}`"
        case ir.Call(callee=ir.HostName(name=name)) | ir.BuiltinCall(name=name):
            return f"`{name}(...){steps}`"
        case ir.Pause():
            return "the answer"
    return "this"


def of_price(span: ir.Span, name: str, model: str | None) -> Cause:
    if name == ANY_NAME:
        message = "the model is chosen while the program runs, so it has no price"
        return Cause(span, "price", message, "write its name in the source")
    if name == DEFAULT_MODEL and model is None:
        message = "the host chooses the model, so it has no price"
        return Cause(span, "price", message, "name it with `--default-model NAME`")
    hint = f"give it with `--price {model}=IN,OUT`, in dollars per million tokens"
    if list_name() is None:
        hint = f"install {how_to_install('genai_prices')}, or {hint}"
    return Cause(span, "price", f"the price of `{model}` is unknown", hint)
