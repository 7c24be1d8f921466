-- A pipeline with parameters, whose result goes to a deliverer of the host's.

flow "support-reply" (ticket: "string", language: "string") {
  agent Triager {
    model: "claude-haiku"
    stake classify(ticket) -> @Responder
      output: { topic: "string", urgent: "boolean" }
    commit
  }

  agent Responder {
    role: "A patient support engineer"
    tools: [search_manual]

    await triage <- @Triager
    let reply = stake answer(ticket, topic: triage.topic)
    set reply = stake translate(reply, into: language) if language
    commit reply
  }

  converge when: all_committed
  budget: rounds(3), time(90s)
  deliver: post_reply(queue: "support", urgent: @Triager.output.urgent)
}
