server_sources += files('api.c', 'listings.c', 'openapi.c', 'row_writer.c')
