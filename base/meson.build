base_needs = [glib, json, libm]
base_sources = files(
  'config.c',
  'enum_names.c',
  'error.c',
  'hostlist.c',
  'log.c',
  'money.c',
  'output.c',
  'output_column.c',
  'parameter.c',
  'percentile.c',
  'period.c',
  'rules.c',
  'sparkline.c',
  'subprocess.c',
  'text.c',
  'times.c',
  'unicode.c',
  'units.c',
)

base = declare_dependency(
  link_with: static_library(
    'base',
    base_sources,
    c_pch: precompiled_header,
    c_args: strict,
    include_directories: root,
    dependencies: base_needs,
  ),
  include_directories: root,
  dependencies: base_needs,
)
