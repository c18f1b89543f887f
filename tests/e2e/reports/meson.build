e2e_sources += files(
  'figures_test.c',
  'history_test.c',
  'notify_test.c',
  'options_test.c',
  'pages_test.c',
  'pruning_test.c',
  'readers.c',
  'service_test.c',
  'siblings_test.c',
  'suspected_test.c',
  'unprintable_test.c',
)
