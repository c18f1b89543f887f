project(
  'sreport-eff',
  'c',
  version: '0.2.0',
  license: 'MIT',
  meson_version: '>=0.61',
  default_options: ['buildtype=release', 'warning_level=2', 'b_lto=true', 'b_pch=false'],
)

cc = meson.get_compiler('c')
# clang builds only the fuzzers.
if not get_option('fuzzers') and (cc.get_id() != 'gcc' or cc.version().version_compare('<16'))
  error('GCC 16 or newer is required, and the compiler is @0@ @1@; `deploy/setup` provides it'.format(
    cc.get_id(), cc.version()))
endif
libexecdir = get_option('prefix') / get_option('libexecdir') / meson.project_name()

add_project_arguments(
  # Not c_std, which accepts gnu23 only from meson 1.4.
  '-std=gnu23',
  '-D_GNU_SOURCE',
  '-DVERSION="@0@"'.format(meson.project_version()),
  '-DBINDIR="@0@"'.format(get_option('prefix') / get_option('bindir')),
  '-DLIBEXECDIR="@0@"'.format(libexecdir),
  language: 'c',
)
strict = [
  '-Wconversion',
  '-Wshadow',
  '-Wformat=2',
  '-Wvla',
  '-Wstrict-prototypes',
  '-Wmissing-prototypes',
  '-Wundef',
]

root = include_directories('.')
precompiled_header = meson.project_source_root() / 'precompiled.h'
# g_spawn_check_wait_status() needs 2.70.
glib = dependency('glib-2.0', version: '>=2.70', include_type: 'system')
if glib.version().version_compare('>=2.82')
  # It deprecates g_qsort_with_data(), whose replacement 2.70 lacks.
  add_project_arguments('-DGLIB_VERSION_MIN_REQUIRED=GLIB_VERSION_2_70', language: 'c')
endif
json = dependency('json-c', include_type: 'system')
libm = cc.find_library('m')

subdir('base')
subdir('model')
subdir('schema')
subdir('ingest')
subdir('query')
subdir('reports')
subdir('demo')
subdir('server')
subdir('cli')
if get_option('b_sanitize') == 'thread'
  subdir('tests/tsan')
endif

# All are at the top of the build directory, where each finds the others.
sreport_eff = executable(
  'sreport-eff',
  query_main,
  c_args: strict,
  dependencies: cli,
  install: true,
)
sreport_eff_ingest = executable(
  'sreport-eff-ingest',
  ingest_main,
  c_args: strict,
  dependencies: cli,
  install: true,
  install_dir: libexecdir,
)
sreport_eff_reports = executable(
  'sreport-eff-reports',
  reports_main,
  c_args: strict,
  dependencies: cli,
  install: true,
  install_dir: libexecdir,
)
sreport_eff_server = executable(
  'sreport-eff-server',
  server_main,
  c_args: strict,
  dependencies: cli,
  install: true,
  install_dir: libexecdir,
)

# libslurm has no pkg-config file. For one outside the system's directories, set c_args and c_link_args.
libslurm = cc.find_library('slurm', has_headers: 'slurm/slurmdb.h', required: get_option('libslurm'))
# Each Slurm release may rename what the collector uses, and sacct can replace it.
if libslurm.found() and get_option('libslurm').auto() and not cc.links(
  '#include "ingest/slurm/collector/main.c"\n#include "ingest/slurm/collector/print.c"',
  name: 'the collector',
  args: ['-std=gnu23', '-D_GNU_SOURCE'],
  include_directories: root,
  dependencies: [libslurm, dependency('threads')],
)
  warning('The collector does not compile against this libslurm, so jobs will be read through sacct')
  libslurm = dependency('', required: false)
endif
if libslurm.found()
  executable(
    'sreport-eff-collector',
    collector_sources,
    c_args: strict,
    include_directories: root,
    dependencies: [libslurm, dependency('threads')],
    install: true,
    install_dir: libexecdir,
  )
endif

hdf5 = dependency('hdf5', language: 'c', method: 'pkg-config', required: get_option('hdf5'), include_type: 'system')
if hdf5.found()
  executable(
    'sreport-eff-hdf5',
    hdf5_main,
    c_args: strict,
    dependencies: hdf5,
    install: true,
    install_dir: libexecdir,
  )
endif

subdir('deploy')
subdir('tests')
