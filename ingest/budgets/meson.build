ingest_sources += files(
  'csv_import.c',
  'entries.c',
  'slurm_import.c',
  'tres_limits.c',
)
