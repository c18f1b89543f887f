query_needs = [model, schema]
query_sources = files(
  'activity.c',
  'current_usage.c',
  'load_status.c',
  'parallel.c',
  'query.c',
  'result_selection.c',
  'result_table.c',
  'result_transform.c',
  'row_count.c',
  'search.c',
)
subdir('spec')
subdir('summary')
subdir('billing')
subdir('findings')
subdir('job')
subdir('live')
subdir('advice')
subdir('utilization')
subdir('wait')
subdir('history')
subdir('mail')
subdir('budgets')

query = declare_dependency(
  link_with: static_library(
    'query',
    query_sources,
    c_pch: precompiled_header,
    c_args: strict,
    include_directories: root,
    dependencies: query_needs,
  ),
  include_directories: root,
  dependencies: query_needs,
)
