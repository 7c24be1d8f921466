"""One program with agents in a parallel loop, tools, streams, a PDF and three pauses."""

from decimal import Decimal

from slop_runtime import LLMReply
from tests.support import build

FILES = {
    "billing.slop": """\
===SERVICES===
orders.get(id: string) -> {total: decimal}
orders.refund(id: string, amount: decimal) -> string
===MAIN===
llm.complete("Look up {input.id}", tools: ["orders.get"], max_iterations: 1)
note = llm.call("Explain {input.id}", attachments: [input.file], stream: true)
amount = pause({note: note}, schema: decimal)
emit(orders.refund(input.id, amount))
""",
    "announce.slang": """\
flow "announce" {
  agent Writer {
    stake draft() -> @Human
    await verdict <- @Human
    stake polish() -> @out if verdict.approved
    commit
  }
}
""",
}
DESK = """\
===USE: ./billing===
===USE: ./announce===
===MAIN===
for id in ["a", "b"] with parallel(2):
    emit(billing.run(id: id, file: input.file).outputs[0])
emit(announce.run().value)
"""
INPUT = {"file": {"media_type": "application/pdf", "data": "JVBERi0xLjQ="}}
AMOUNT = Decimal("12345678901234567.90")
OUTPUTS = [f"a {AMOUNT}", f"b {AMOUNT}", "Task: polish"]


def desk(edit=lambda text: text):
    return build(DESK, loader={name: edit(text) for name, text in FILES.items()}.get)


def answer_to(reason):
    return AMOUNT if type(reason) is dict else {"approved": True}


class Host:
    def __init__(self):
        self.calls = []
        self.options = {"llm": self.model, "services": {"orders": self}}

    async def model(self, request):
        self.calls.append("llm")
        if request.tools:
            yield LLMReply(
                tool_calls=[{"name": "orders.get", "arguments": {"id": "z"}}]
            )
        else:
            yield request.prompt.partition("\n")[0]

    def get(self, id: str):
        self.calls.append("get")
        return {"total": AMOUNT}

    def refund(self, id: str, amount: Decimal):
        self.calls.append("refund")
        return f"{id} {amount}"

    def check(self, result):
        """The run is complete, and nothing was done twice."""
        assert (result.status, result.outputs) == ("completed", OUTPUTS)
        assert sorted(self.calls) == ["get"] * 2 + ["llm"] * 6 + ["refund"] * 2
        assert (result.usage.llm_calls, result.usage.service_calls) == (6, 4)
