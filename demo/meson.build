demo_needs = [ingest, model, schema]
demo_sources = files(
  'billing.c',
  'accounts.c',
  'cluster.c',
  'placement.c',
  'profiles.c',
  'sacct_text.c',
  'samples.c',
  'scheduler.c',
  'steps.c',
  'users.c',
  'warehouse.c',
  'workload.c',
)

demo = declare_dependency(
  link_with: static_library(
    'demo',
    demo_sources,
    c_pch: precompiled_header,
    c_args: strict,
    include_directories: root,
    dependencies: demo_needs,
  ),
  include_directories: root,
  dependencies: demo_needs,
)
