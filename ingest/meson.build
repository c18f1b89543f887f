systemd = dependency('libsystemd', required: get_option('systemd'))
ingest_needs = [
  model,
  schema,
  dependency('libarchive'),
  dependency('libcurl', version: '>=7.61'),
  dependency('libxxhash', version: '>=0.8'),
  dependency('libzstd', version: '>=1.4'),
  dependency('zlib'),
  systemd,
]
ingest_sources = []
subdir('source')
subdir('slurm')
subdir('sync')
subdir('load')
subdir('samples')
subdir('maintenance')
subdir('budgets')

ingest = declare_dependency(
  link_with: static_library(
    'ingest',
    ingest_sources,
    c_pch: precompiled_header,
    c_args: strict,
    include_directories: root,
    dependencies: ingest_needs,
  ),
  include_directories: root,
  dependencies: ingest_needs,
)
