# Both look at the whole project, because one source can import another. That is the
# `sources` of [tool.slopc] in pyproject.toml or, with no such table, the repository.
- id: slopc-diff
  name: compiled agents are up to date
  description: Fails on a stale, missing or orphaned module. Writes nothing.
  entry: slopc compile --diff
  args: [--project]
  language: python
  pass_filenames: false
  always_run: true
- id: slopc-check
  name: slopc check
  description: Finds mistakes in SLOP scripts and SLANG flows, and violations of the policy.
  entry: slopc check
  args: [--project]
  language: python
  additional_dependencies: [genai-prices]  # For the policy's `max-cost`.
  pass_filenames: false
  files: (?i)(\.(slop|slang)|(^|/)pyproject\.toml)$
