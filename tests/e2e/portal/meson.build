e2e_sources += files(
  'access_test.c',
  'api_test.c',
  'authentication_test.c',
  'client.c',
  'limits_test.c',
  'proxy_test.c',
  'samples.c',
)

# A program of its own, so that the other tests do not load the libraries of the pages.
list_routes = executable('list-routes', 'list_routes.c', c_args: strict, dependencies: server)
