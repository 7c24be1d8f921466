# Both look at whole folders, because one source can import another.
- id: slopc-diff
  name: compiled agents are up to date
  description: Fails on a stale, missing or orphaned module. Writes nothing.
  entry: slopc compile --diff
  args: [.]
  language: python
  pass_filenames: false
  always_run: true
- id: slopc-check
  name: slopc check
  description: Finds mistakes in SLOP scripts and SLANG flows.
  entry: slopc check
  args: [.]
  language: python
  pass_filenames: false
  files: (?i)\.(slop|slang)$
