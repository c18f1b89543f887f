query_sources += files(
  'costs.c',
  'evaluators.c',
  'live_jobs.c',
  'merger.c',
  'selection.c',
  'stored_jobs.c',
  'value.c',
)
