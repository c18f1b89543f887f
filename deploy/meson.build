doc_dir = get_option('datadir') / 'doc' / meson.project_name()
example_config = files('sreport-eff.conf')

install_data('../README.md', '../CHANGELOG.md', '../LICENSE', install_dir: doc_dir)
install_subdir('../docs', install_dir: doc_dir)
# Not to /etc, where a second install would overwrite the site's own.
install_data(example_config, exporter_presets, 'sreport-eff.cron', install_dir: doc_dir / 'examples')

install_data('sreport-eff-mailprog', install_dir: get_option('bindir'), install_mode: 'rwxr-xr-x')

subdir('manual')
subdir('systemd')
subdir('portal')
