server_sources += files(
  'form.c',
  'page.c',
  'page_url.c',
  'render.c',
  'table_controls.c',
  'zoom.c',
)
