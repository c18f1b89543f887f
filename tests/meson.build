criterion = dependency('criterion', required: get_option('tests'), include_type: 'system')
if criterion.found()
  subdir('unit')
  subdir('e2e')
  subdir('lab')
  if get_option('b_coverage')
    run_target(
      'untested-branches',
      command: [files('untested-branches'), meson.project_build_root()],
      depends: [unit_tests, e2e_tests, sreport_eff, sreport_eff_ingest, sreport_eff_reports, sreport_eff_server, manual, list_routes],
    )
  endif
endif
if criterion.found() or get_option('fuzzers')
  subdir('fuzz')
endif
