"""The agents of each flow, their models and tools, and who sends to whom."""

from slop_runtime.spec.flows import ALL, HUMAN, OUT
from slopc import ir
from slopc.analysis.graph.chart import Chart


def draw_flows(flows: list[ir.FlowWiring]) -> Chart:
    chart = Chart("LR")
    for flow in flows:
        with chart.group(flow.name):
            _draw_flow(chart, flow)
    return chart


def _draw_flow(chart: Chart, flow: ir.FlowWiring) -> None:
    nodes = {agent.name: chart.node(agent.name, "model") for agent in flow.agents}
    for alias, path in flow.imports.items():
        source = chart.node(f"{alias}: {path}", "function")
        waiting = [a.name for a in flow.agents if {alias, "any"}.intersection(a.awaits)]
        for name in waiting or flow.initially_ready:
            chart.edge(
                source, nodes[name], "" if waiting else "runs first", not waiting
            )

    def node_of(name: str) -> str:
        if name not in nodes:
            nodes[name] = chart.node(
                name, "terminal" if name in (OUT, HUMAN) else "step"
            )
        return nodes[name]

    for agent in flow.agents:
        sender = nodes[agent.name]
        for recipient in agent.sends_to:
            if recipient != ALL:
                chart.edge(sender, node_of(recipient))
                continue
            for other in flow.agents:
                if other is not agent and {agent.name, "any"}.intersection(
                    other.awaits
                ):
                    chart.edge(sender, nodes[other.name], "@all")
        for recipient in agent.escalates_to:
            chart.edge(sender, node_of(recipient), "escalate", dotted=True)
    used: dict[tuple[str, str], str] = {}
    for agent in flow.agents:
        uses = [("model", agent.model)] if agent.model else []
        for use in uses + [("tool", name) for name in agent.tools]:
            kind, name = use
            if use not in used:
                used[use] = chart.node(name, "service" if kind == "tool" else "step")
            chart.edge(nodes[agent.name], used[use], kind, dotted=True)
    for deliverer in flow.delivers:
        chart.edge(node_of(OUT), chart.node(deliverer, "service"), "deliver")
