# RHEL 9 has 0.9.72.
server_needs = [ingest, reports, dependency('libmicrohttpd', version: '>=0.9.71', include_type: 'system')]
server_sources = files(
  'admission.c',
  'authentication.c',
  'dispatch.c',
  'http.c',
  'listener.c',
  'passenger.c',
  'request.c',
  'response.c',
  'route.c',
  'routes.c',
  'server.c',
  'server_limits.c',
  'spool.c',
)
subdir('api')
subdir('assets')
subdir('html')
subdir('pages')

server = declare_dependency(
  link_with: static_library(
    'server',
    server_sources,
    c_pch: precompiled_header,
    c_args: strict,
    include_directories: root,
    dependencies: server_needs,
  ),
  include_directories: root,
  dependencies: server_needs,
)
