"""A program's bounds, for the generated module, for people and for CI."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import cached_property
from typing import TYPE_CHECKING, Any, NamedTuple

from slop_runtime.base.limits import Plan
from slopc import ir
from slopc.analysis.plan import amounts
from slopc.analysis.plan.amounts import Amount, Cause, Cost, Measure, Unbounded
from slopc.facts.model_calls import ANY_NAME
from slopc.facts.sources.state import Outgoing, data_flows

if TYPE_CHECKING:
    from slopc.analysis.plan.pricing import Pricing

_TOTALS = {
    amounts.ITERATIONS: "iterations",
    amounts.LLM_CALLS: "model calls",
    amounts.LLM_REQUESTS: "  with retries and repairs",
    amounts.OUTPUT_TOKENS: "  output tokens",
    amounts.INPUT_TOKENS: "  input tokens",
    amounts.COST: "  cost",
    amounts.PAUSES: "questions to a person",
}
_WILDCARDS = {
    amounts.ANY_METHOD: "any method",
    amounts.ANY_TOOL: "any tool",
    Measure("model", ANY_NAME): "any model",
}
_ACCESS = ("read", "write")
_COUNTED = ("total", "service", "overridable")
_PRICED = (amounts.INPUT_TOKENS, amounts.COST)
_OF_MODEL: tuple[amounts.Kind, ...] = (
    "model",
    "model input",
    "model output",
    "model cost",
)
_FOLLOWERS = {amounts.LLM_REQUESTS, amounts.OUTPUT_TOKENS}


def _number(amount: Amount) -> int | None:
    return amount if isinstance(amount, int) else None


def _shown(amount: Amount) -> str:
    return f"{amount:,}" if isinstance(amount, int) else "no bound"


def _place(cause: Cause) -> str:
    return ":".join(map(str, cause.span[:3]))


def _label(measure: Measure) -> str:
    return _TOTALS.get(measure, "").strip() or _WILDCARDS.get(measure, measure.name)


def _cause_as_json(cause: Cause, measures: list[Measure]) -> dict[str, Any]:
    return {
        "file": cause.span.file,
        "line": cause.span.line,
        "column": cause.span.column,
        "message": cause.message,
        "hint": cause.hint,
        "affects": [measure.name for measure in measures],
    }


def _dollars(amount: Amount) -> float | None:
    return amount / amounts.PER_DOLLAR if isinstance(amount, int) else None


def shown_dollars(amount: Amount) -> str:
    """Rounded up, since it is a bound."""
    if not isinstance(amount, int):
        return "unknown"
    places = 2 if amount >= amounts.PER_DOLLAR else 4
    return f"${-(-amount * 10**places // amounts.PER_DOLLAR) / 10**places:,.{places}f}"


class Figures(NamedTuple):
    """The most that one run of a loop or a call spends. None is no bound, or no price."""

    iterations: int | None
    llm_calls: int | None
    llm_requests: int | None
    cost: float | None


class PlanReport:
    """Without `pricing`, it says nothing of input tokens and dollars."""

    def __init__(
        self,
        cost: Cost,
        outgoing: Sequence[Outgoing] = (),
        pricing: "Pricing | None" = None,
        sites: Mapping[ir.Node, Cost] | None = None,
    ) -> None:
        self.data_flows = data_flows(outgoing, with_given=True)
        self._cost = cost
        self._pricing = pricing
        self._sites = sites or {}
        self.assumptions: list[str] = []
        """What the figures rest on besides the source."""
        self.input_tokens = (
            _number(self._amount(amounts.INPUT_TOKENS)) if pricing else None
        )
        self.cost = _dollars(self._amount(amounts.COST)) if pricing else None
        self.llm_requests = _number(self._amount(amounts.LLM_REQUESTS))
        """Model calls with every retry and repair: what `Limits.llm_calls` counts."""
        self.output_tokens = _number(self._amount(amounts.OUTPUT_TOKENS))
        self.plan = Plan(
            iterations=_number(self._amount(amounts.ITERATIONS)),
            llm_calls=_number(self._amount(amounts.LLM_CALLS)),
            llm_requests=self.llm_requests,
            output_tokens=self.output_tokens,
            max_tokens=self._largest_cap() if self.output_tokens is None else None,
            models=self._by_name("model"),
            tools=self._names("offered") or (),
            memory={
                bank: ", ".join(w for w in _ACCESS if bank in self._names(w))
                for bank in sorted({*self._names("read"), *self._names("write")})
            },
            pauses=_number(self._amount(amounts.PAUSES)),
            service_calls=self._by_name("service"),
            overridable_calls=self._by_name("overridable"),
            data_flows=data_flows(outgoing, with_given=False),
        )

    def _largest_cap(self) -> int | None:
        caps = self._names("cap")
        return max(map(int, caps)) if caps and ANY_NAME not in caps else None

    def _names(self, kind: str) -> list[str]:
        return [measure.name for measure in self._measures(kind)]

    def _by_name(self, kind: str) -> dict[str, int | None]:
        return {each.name: _number(self._amount(each)) for each in self._measures(kind)}

    def _measures(self, kind: str) -> list[Measure]:
        return sorted(measure for measure in self._cost if measure.kind == kind)

    def _amount(self, measure: Measure) -> Amount:
        """With the calls whose target is not known, which may be this one."""
        total = self._cost.get(measure, 0)
        if measure.kind == "total" or measure.name == ANY_NAME:
            return total
        if measure.kind == "model":
            total = amounts.plus(total, self._cost.get(Measure("model", ANY_NAME), 0))
            return amounts.smaller(total, self._amount(amounts.LLM_REQUESTS))
        if "." not in measure.name:
            total = amounts.plus(total, self._cost.get(amounts.ANY_TOOL, 0))
        return amounts.plus(total, self._cost.get(amounts.ANY_METHOD, 0))

    @cached_property
    def sites(self) -> dict[ir.Span, Figures]:
        """For each loop, and each call of a model, in source order."""
        merged: dict[ir.Span, Cost] = {}
        for node, cost in self._sites.items():
            merged[node.span] = amounts.dearest([merged.get(node.span, {}), cost])
        return {
            span: Figures(
                _number(cost.get(amounts.ITERATIONS, 0)),
                _number(cost.get(amounts.LLM_CALLS, 0)),
                _number(cost.get(amounts.LLM_REQUESTS, 0)),
                _dollars(cost.get(amounts.COST, 0)) if self._pricing else None,
            )
            for span, cost in sorted(merged.items())
        }

    @cached_property
    def by_model(self) -> dict[str, dict[str, Any]]:
        """Each figure is the most for that model, so they may add up to more than the whole."""
        pricing, found = self._pricing, {}
        for name in self._names("model") if pricing else ():
            assert pricing is not None
            part = {kind: self._cost.get(Measure(kind, name), 0) for kind in _OF_MODEL}
            found[name] = {
                "requests": _number(part["model"]),
                "input_tokens": _number(part["model input"]),
                "output_tokens": _number(part["model output"]),
                "cost": _dollars(part["model cost"]),
                "priced_as": pricing.model(name),
                "price_list": pricing.source(name),
            }
        return found

    @cached_property
    def unbounded(self) -> dict[Cause, list[Measure]]:
        """Each reason for a missing bound, in source order, with what it leaves open."""
        counted = (m for m in self._cost if m.kind in _COUNTED and m not in _PRICED)
        return self._causes(counted)

    @cached_property
    def unpriced(self) -> dict[Cause, list[Measure]]:
        """Likewise for input tokens and dollars."""
        return self._causes(_PRICED if self._pricing else ())

    def _causes(self, among: Iterable[Measure]) -> dict[Cause, list[Measure]]:
        found: dict[Cause, list[Measure]] = {}
        for measure in among:
            if isinstance(amount := self._cost.get(measure, 0), Unbounded):
                for cause in amount.causes():
                    found.setdefault(cause, []).append(measure)
        order = {measure: place for place, measure in enumerate(_TOTALS)}
        for measures in found.values():
            if amounts.LLM_CALLS in measures:
                measures[:] = (each for each in measures if each not in _FOLLOWERS)
            measures.sort(key=lambda each: (order.get(each, len(order)), each))
        return {cause: found[cause] for cause in sorted(found)}

    def violations(
        self,
        max_llm_calls: int | None = None,
        max_service_calls: Mapping[str, int] | None = None,
        max_cost: float | None = None,
    ) -> list[str]:
        """One sentence for each ceiling that the program may go over."""
        found = []
        if max_llm_calls is not None:
            what = "model calls, with retries and repairs"
            found.append(
                _excess(what, self._amount(amounts.LLM_REQUESTS), max_llm_calls)
            )
        for name, ceiling in (max_service_calls or {}).items():
            overridden = self._cost.get(Measure("overridable", name), 0)
            calls = amounts.plus(self._amount(Measure("service", name)), overridden)
            found.append(_excess(f"calls of `{name}`", calls, ceiling))
        if max_cost is not None:
            assert self._pricing is not None
            ceiling = round(max_cost * amounts.PER_DOLLAR)
            found.append(
                _excess("cost", self._amount(amounts.COST), ceiling, shown_dollars)
            )
        return [sentence for sentence in found if sentence]

    @property
    def shown_cost(self) -> str:
        return shown_dollars(self._amount(amounts.COST))

    def as_json(self) -> dict[str, Any]:
        return {
            "iterations": self.plan.iterations,
            "llm_calls": self.plan.llm_calls,
            "service_calls": dict(self.plan.service_calls),
            "overridable_calls": dict(self.plan.overridable_calls),
            "llm_requests": self.llm_requests,
            "output_tokens": self.output_tokens,
            "models": dict(self.plan.models),
            "tools": list(self.plan.tools),
            "memory": dict(self.plan.memory),
            "pauses": self.plan.pauses,
            "data_flows": self.data_flows,
            "unbounded": [_cause_as_json(*each) for each in self.unbounded.items()],
        } | (self._prices_as_json() if self._pricing else {})

    def _prices_as_json(self) -> dict[str, Any]:
        return {
            "input_tokens": self.input_tokens,
            "cost": self.cost,
            "by_model": self.by_model,
            "price_list": self.price_list,
            "assumptions": self.assumptions,
            "unpriced": [_cause_as_json(*each) for each in self.unpriced.items()],
        }

    @property
    def price_list(self) -> str | None:
        sources = {each["price_list"] for each in self.by_model.values()}
        return " and ".join(sorted(filter(None, sources))) or None

    def _model_lines(self) -> list[str]:
        lines = []
        for name, figures in self.by_model.items():
            tokens_in, tokens_out, cost = (
                self._cost.get(Measure(kind, name), 0) for kind in _OF_MODEL[1:]
            )
            label = _label(Measure("model", name))
            if figures["priced_as"] not in (None, name):
                label += f" ({figures['priced_as']})"
            tokens = f"tokens in: {_shown(tokens_in)}, out: {_shown(tokens_out)}"
            lines.append(f"  {label}: {tokens}, cost: {shown_dollars(cost)}")
        lines = ["By model:", *lines] if lines else []
        lines += [f"Prices: {self.price_list}"] if self.price_list else []
        return lines + [f"Assumed: {each}" for each in self.assumptions]

    def __str__(self) -> str:
        shown = {amounts.ITERATIONS, amounts.LLM_CALLS, *self._cost}
        shown -= set(() if self._pricing else _PRICED)
        totals = ((label, m) for m, label in _TOTALS.items() if m in shown)
        rows = [
            (label, (shown_dollars if m == amounts.COST else _shown)(self._amount(m)))
            for label, m in totals
        ]
        for kind, heading in (
            ("model", "requests to each model"),
            ("service", "service calls"),
            ("overridable", "service calls if the host replaces them"),
        ):
            measures = self._measures(kind)
            if measures or kind == "service":
                rows.append((heading, "" if measures else "0"))
            rows += ((f"  {_label(m)}", _shown(self._amount(m))) for m in measures)
        left = max(len(label) for label, figure in rows if figure)
        right = max(len(figure) for _, figure in rows)
        lines = ["At most:"]
        lines += (f"  {a:<{left}}  {b:>{right}}".rstrip() for a, b in rows)
        lines += self._model_lines()
        if self.plan.tools:
            lines.append(f"Tools that a model is offered: {', '.join(self.plan.tools)}")
        if banks := [f"{bank} ({use})" for bank, use in self.plan.memory.items()]:
            lines.append(f"Memory banks: {', '.join(banks)}")
        if flows := self.plan.data_flows:
            lines.append("Who can write each argument:")
            lines += (f"  {row}: {', '.join(names)}" for row, names in flows.items())
        said = set()
        for cause, measures in sorted((self.unpriced | self.unbounded).items()):
            if cause.kind == "price" and cause.message in said:
                continue
            said.add(cause.message)
            lines += ["", f"{_place(cause)}: {cause.message}"]
            lines.append(f"  no bound on: {', '.join(map(_label, measures))}")
            lines += [f"  hint: {cause.hint}"] if cause.hint else []
        return "\n".join(lines)


def _excess(
    what: str, amount: Amount, ceiling: int, shown: Callable[[Amount], str] = _shown
) -> str | None:
    if isinstance(amount, Unbounded):
        cause = amount.causes()[0]
        why = f"{_place(cause)}: {cause.message}"
        return f"{what}: there is no bound, and the ceiling is {shown(ceiling)} ({why})"
    if amount > ceiling:
        return f"{what}: up to {shown(amount)}, which is above the ceiling of {shown(ceiling)}"
    return None
