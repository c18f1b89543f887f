ingest_sources += files(
  'backup.c',
  'backup_reader.c',
  'clusters.c',
  'export.c',
  'grant.c',
  'listings.c',
  'prune.c',
  'rates.c',
  'settings.c',
  'unload.c',
)
subdir('upgrade')
