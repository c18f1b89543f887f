e2e_sources += files(
  'format2_test.c',
  'interruption_test.c',
  'locks_test.c',
  'released.c',
  'versions_test.c',
)
