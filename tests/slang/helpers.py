"""What the SLANG tests share."""

from collections import defaultdict

from slop_runtime import LLMReply
from tests.support import build


def flow(body, header=""):
    """The compiled module of a flow with this body, which starts on line 1."""
    return build(f'flow "t" {header} {{{body}}}', ".slang")


def value_of(operations, input=None, reply="."):
    """What an agent with these operations commits."""
    module = flow(f"agent A {{ {operations} }}")
    return module.run(input, llm=lambda request: reply).agents["A"].output


class Model:
    """Each agent's replies in order, at 10 tokens each. The last repeats."""

    def __init__(self, **replies):
        self.replies = replies
        self.requests = defaultdict(list)

    def __call__(self, request):
        script = self.replies.get(request.agent, ["."])
        asked = self.requests[request.agent]
        reply = script[min(len(asked), len(script) - 1)]
        asked.append(request)
        if isinstance(reply, Exception):
            raise reply
        if isinstance(reply, LLMReply):
            return reply
        return LLMReply(text=reply, output_tokens=10)

    def prompts(self, agent):
        return [
            "\n".join([each.system, *(m["content"] for m in each.messages)])
            for each in self.requests[agent]
        ]

    @property
    def calls(self):
        return {agent: len(asked) for agent, asked in self.requests.items() if asked}


def skipping_sleeps(waits):
    """Middleware that notes each sleep in `waits`, and returns at once."""

    async def layer(request, call_next):
        if request.kind != "sleep":
            return await call_next(request)
        waits.append(request.args[0])

    return [layer]
