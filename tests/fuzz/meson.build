# Each target, and the functions that it replaces.
fuzz_targets = {
  'files': ['budget_entry_add', 'glob64'],
  'jobs': [],
  'portal': ['session_open'],
  'slurm': ['subprocess_run'],
  'values': [],
}

# Without the option they are only compiled, so that they keep up with the code and are linted.
fuzz_driver = static_library('fuzz-driver', 'driver.c', c_args: strict, dependencies: server)
foreach name, replaced_functions : fuzz_targets
  if get_option('fuzzers')
    fuzz_link_args = ['-fsanitize=fuzzer']
    foreach function : replaced_functions
      fuzz_link_args += '-Wl,--wrap=' + function
    endforeach
    executable(name, name + '.c', c_args: strict, link_args: fuzz_link_args, link_whole: fuzz_driver, dependencies: server)
  else
    static_library('fuzz-' + name, name + '.c', c_args: strict, dependencies: server)
  endif
endforeach
