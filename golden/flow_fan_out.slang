-- A fan-out: three specialists study one incident at the same time.

flow "incident-review" {
  agent Lead {
    role: "The incident commander"
    stake brief(incident: "checkout was down for 40 minutes") -> @all
    await findings <- * -- every message that is waiting
    let report = stake write_postmortem(findings) -> @out
    escalate @Human reason: "the findings disagree" if report.confidence < 0.4
    commit
  }

  agent Database {
    await briefing <- @Lead
    stake investigate(briefing, area: "locks and slow queries") -> @Lead
    commit
  }

  agent Network {
    await briefing <- @Lead
    stake investigate(briefing, area: "DNS and load balancers") -> @Lead
    commit
  }

  agent Releases {
    await briefing <- @Lead
    stake investigate(briefing, area: "the day's deployments") -> @Lead
    commit
  }

  converge when: all_committed
  budget: rounds(3), tokens(40000)
}
