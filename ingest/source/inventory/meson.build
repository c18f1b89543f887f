ingest_sources += files(
  'associations.c',
  'conf_lines.c',
  'events.c',
  'gres.c',
  'node_json.c',
  'node_list.c',
  'node_table.c',
  'sacctmgr_table.c',
  'scontrol_text.c',
  'slurm_conf.c',
  'slurm_conf_file.c',
)
