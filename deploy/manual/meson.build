make_manual = executable(
  'make-manual',
  files('main.c', 'markdown.c', 'page.c', 'reference.c', 'roff.c'),
  c_args: strict,
  dependencies: cli,
)
manual = custom_target(
  'manual',
  input: [example_config, 'completion.bash'],
  # man1 is a directory, since only the command table lists the pages.
  # write-reference copies the pages in the directory `reference` to docs/.
  output: ['man1', 'sreport-eff.conf.5', 'sreport-eff', 'reference'],
  command: [make_manual, '@INPUT@', '@OUTPUT@'],
  install: true,
  install_dir: [
    get_option('mandir'),
    get_option('mandir') / 'man5',
    get_option('datadir') / 'bash-completion/completions',
    false,
  ],
)
