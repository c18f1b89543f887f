unit_dir = get_option('unitdir')
unit_values = {
  'BINDIR': get_option('prefix') / get_option('bindir'),
  'DAEMON_TYPE': systemd.found() ? 'notify' : 'simple',
  'COMMON': import('fs').read('common.conf').strip(),
  'SANDBOX': import('fs').read('sandbox.conf').strip(),
}
foreach name : [
  'sreport-eff',
  'sreport-eff-ingest',
  'sreport-eff-metrics',
  'sreport-eff-portal',
  'sreport-eff-report',
]
  configure_file(
    input: name + '.service.in',
    output: name + '.service',
    configuration: unit_values,
    install_dir: unit_dir,
  )
endforeach
install_data(
  'sreport-eff-ingest.timer',
  'sreport-eff-metrics.timer',
  'sreport-eff-portal.socket',
  'sreport-eff-report.timer',
  install_dir: unit_dir,
)
install_data('sysusers.conf', rename: 'sreport-eff.conf', install_dir: 'lib/sysusers.d')
