- id: formula-check
  name: formula check
  description: Report the mistakes in Salt states, templates and pillar. It needs formula on PATH.
  entry: formula check
  language: system
  # A template may have any name, and a change to one file can break another.
  pass_filenames: false
  always_run: true
