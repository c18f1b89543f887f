query_sources += files(
  'account_tree.c',
  'dimensions.c',
  'filters.c',
  'from_clause.c',
  'projection.c',
  'spec.c',
)
