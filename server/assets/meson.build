server_sources += files('assets.c')
