query_sources += files(
  'branches.c',
  'job_costs.c',
  'listing.c',
  'node_memory.c',
  'pricing.c',
  'summary.c',
  'summary_query.c',
  'sums.c',
  'waste_ranking.c',
)
