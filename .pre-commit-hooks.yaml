- id: dynamolint
  name: dynamolint
  description: Find what torch.compile will trip over
  # An edit to one file can change the findings in another, so the whole project is checked.
  entry: dynamolint check
  language: python
  types_or: [python, jupyter]
  pass_filenames: false
  require_serial: true
