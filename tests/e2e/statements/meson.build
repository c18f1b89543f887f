e2e_sources += files('property_test.c', 'rates_test.c', 'statement_test.c')
