problem_format_version: 2025-09
type: [pass-fail, multi-pass]
name: A message without digits
limits:
  time_limit: 1
  memory: 256
  validation_passes: 2
