schema_needs = [
  base,
  dependency('libpq', include_type: 'system'),
  # Only its header, so that a query loads no further library.
  dependency('libxxhash', version: '>=0.8').partial_dependency(compile_args: true),
]
schema_sources = files(
  'access.c',
  'budget_columns.c',
  'columns.c',
  'finding_columns.c',
  'gpu_catalog_query.c',
  'job_columns.c',
  'measures.c',
  'portal_role.c',
  'rollups.c',
  'series_reader.c',
  'settings.c',
  'step_columns.c',
  'totals.c',
  'views.c',
)
subdir('connection')

schema = declare_dependency(
  link_with: static_library(
    'schema',
    schema_sources,
    c_pch: precompiled_header,
    c_args: strict,
    include_directories: root,
    dependencies: schema_needs,
  ),
  include_directories: root,
  dependencies: schema_needs,
)
