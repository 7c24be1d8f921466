-- A review loop: the author revises a release note until the editor accepts it.

flow "release-note" (change: "string") {
  agent Author {
    role: "An engineer who writes for the people who use the product"

    let accepted = false
    let draft = stake write_release_note(change, words: 80) -> @Editor
    repeat until accepted {
      await verdict <- @Editor
      set accepted = verdict.approved
      when accepted {
        commit draft
      } else {
        set draft = stake revise(draft, advice: verdict.notes) -> @Editor
      }
    }
  }

  agent Editor {
    role: "An editor who strikes out jargon"
    retry: 2 -- a reply that breaks the contract gets one more try

    let satisfied = false
    repeat until satisfied {
      await draft <- @Author
      let verdict = stake review(draft, criteria: ["plain words", "no hype"]) -> @Author
        output: { approved: "boolean", notes: "string" }
      set satisfied = verdict.approved
    }
    commit
  }

  converge when: all_committed
  -- Four drafts at most, each with its review.
  budget: rounds(8)
  expect @Author.committed
}
