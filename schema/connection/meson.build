schema_sources += files(
  'connection.c',
  'db.c',
  'locks.c',
  'migrate.c',
  'options.c',
  'pool.c',
  'private_server.c',
  'server_process.c',
  'session.c',
  'state.c',
)
