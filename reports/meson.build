xlsx = dependency('xlsxwriter', required: get_option('xlsx'), include_type: 'system')
gmime = dependency('gmime-3.0', required: get_option('mail'), include_type: 'system')

# The linker keeps only the libraries that an executable uses, so a query loads none of these.
reports_needs = [
  query,
  dependency('cairo-pdf', version: '>=1.15.4', include_type: 'system'),
  dependency('pangocairo', version: '>=1.42', include_type: 'system'),
  xlsx,
  gmime,
]
reports_sources = files(
  'delivery.c',
  'destination.c',
  'metrics.c',
  'statement_export.c',
)
subdir('document')
subdir('content')
subdir('render')
subdir('mail')

reports = declare_dependency(
  link_with: static_library(
    'reports',
    reports_sources,
    c_pch: precompiled_header,
    c_args: strict,
    include_directories: root,
    dependencies: reports_needs,
  ),
  include_directories: root,
  dependencies: reports_needs,
)
