example_dir = doc_dir / 'examples' / 'portal'
install_data('apache.conf', 'nginx.conf', install_dir: example_dir)

# Not below doc_dir, where a package may compress or omit files.
app_dir = get_option('datadir') / meson.project_name() / 'ondemand'
install_data('ondemand/manifest.yml', install_dir: app_dir)
configure_file(
  input: 'ondemand/Passengerfile.json.in',
  output: 'Passengerfile.json',
  configuration: {'BINDIR': get_option('prefix') / get_option('bindir')},
  install_dir: app_dir,
)
