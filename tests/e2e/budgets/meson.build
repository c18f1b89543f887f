e2e_sources += files(
  'balances_test.c',
  'days_added_test.c',
  'fixture.c',
  'import_test.c',
  'outputs_test.c',
)
