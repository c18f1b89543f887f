e2e_sources += files('content_test.c', 'fixture.c', 'navigation_test.c')
e2e_needs += server
