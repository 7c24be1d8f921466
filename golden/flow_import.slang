-- Composition: the imported flow runs first, and is compiled into this module.

flow "status-update" {
  import "flow_fan_out.slang" as review

  agent Spokesperson {
    role: "The person who writes the public status page"
    await postmortem <- @review
    stake summarise(postmortem, audience: "customers") -> @out
    commit
  }

  converge when: all_committed
  -- The import's tokens count here too; its rounds do not.
  budget: rounds(1), tokens(50000)
}
