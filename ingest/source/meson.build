ingest_sources += files(
  'csv_table.c',
  'dates.c',
  'decimals.c',
  'input.c',
  'input_format.c',
  'jobstats.c',
  'table_header.c',
)
subdir('sacct')
subdir('json')
subdir('inventory')
subdir('profile')
