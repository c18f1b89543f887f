cli_needs = [ingest, reports, demo, server]
cli_sources = files(
  'advise.c',
  'budgets.c',
  'check.c',
  'console.c',
  'daemon.c',
  'db.c',
  'demo.c',
  'diagnostics_output.c',
  'doctor.c',
  'execute.c',
  'findings.c',
  'format_options.c',
  'help.c',
  'history.c',
  'ingest.c',
  'job.c',
  'job_options.c',
  'jobs.c',
  'load_summary.c',
  'metrics.c',
  'notify.c',
  'now.c',
  'query_options.c',
  'rates.c',
  'report.c',
  'serve.c',
  'slurm_jobs.c',
  'sql.c',
  'statement.c',
  'summary.c',
  'utilization.c',
  'verify.c',
)

cli = declare_dependency(
  link_with: static_library(
    'cli',
    cli_sources,
    c_pch: precompiled_header,
    c_args: strict,
    include_directories: root,
    dependencies: cli_needs,
  ),
  include_directories: root,
  dependencies: cli_needs,
)
query_main = files('main.c')
ingest_main = files('main_ingest.c')
reports_main = files('main_reports.c')
server_main = files('main_server.c')
