query_sources += files(
  'budgets.c',
  'days_added.c',
  'warning_log.c',
)
