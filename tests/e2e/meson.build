# The tests run the product's programs. Only the harness and a few tests, such as library_test.c,
# link its code.
harness = declare_dependency(
  sources: files(
    'harness/checks.c',
    'harness/database.c',
    'harness/dump.c',
    'harness/fixture.c',
    'harness/main.c',
    'harness/manual.c',
    'harness/process.c',
  ),
  compile_args: strict + [
    # The product's code keeps the sanitizers. They would double the compile time of the tests.
    '-O0',
    '-fno-sanitize=all',
    '-DPROGRAM="@0@"'.format(sreport_eff.full_path()),
    '-DPROGRAM_HAS_ASAN=@0@'.format(get_option('b_sanitize').contains('address').to_int()),
    '-DSOURCE_ROOT="@0@"'.format(meson.project_source_root()),
  ],
  include_directories: root,
  dependencies: [criterion, schema, json, libm],
)
e2e_sources = files(
  'account_tree_test.c',
  'arrays_test.c',
  'bad_input_test.c',
  'bulk_load_test.c',
  'cases_test.c',
  'clusters_test.c',
  'corrections_test.c',
  'cost_test.c',
  'current_slurm_test.c',
  'demo_test.c',
  'faults_test.c',
  'gpu_hours_test.c',
  'input_test.c',
  'library_test.c',
  'live_test.c',
  'merge_test.c',
  'names_test.c',
  'nodelist_test.c',
  'nodes_test.c',
  'now_test.c',
  'oracle.c',
  'output_files_test.c',
  'output_test.c',
  'pages_test.c',
  'real_slurm_test.c',
  'rollups_test.c',
  'sample_store_test.c',
  'scrontab_test.c',
  'server_test.c',
  'settings_test.c',
  'sql_test.c',
  'stored_test.c',
  'summary_test.c',
  'unload_test.c',
  'views_test.c',
)
e2e_needs = [harness, ingest, query, dependency('libzstd')]
subdir('access')
subdir('findings')
subdir('deploy')
subdir('formats')
subdir('advice')
subdir('reports')
subdir('upgrade')
subdir('maintenance')
subdir('utilization')
subdir('prometheus')
subdir('portal_pages')
subdir('portal')
subdir('statements')
subdir('budgets')

e2e_tests = executable('e2e-tests', e2e_sources, c_pch: precompiled_header, dependencies: e2e_needs)
test('e2e', e2e_tests, depends: [sreport_eff, sreport_eff_ingest, sreport_eff_reports, sreport_eff_server, manual, list_routes], timeout: 1800)
