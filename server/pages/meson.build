server_sources += files('pages.c')
