reports_sources += files(
  'canvas.c',
  'html.c',
  'html_blocks.c',
  'html_chart.c',
  'html_table.c',
  'html_writer.c',
  'logo.c',
  'pdf.c',
  'pdf_page.c',
  'pdf_panels.c',
  'pdf_table.c',
  'terminal.c',
  'typesetter.c',
  'vertical_chart.c',
)
reports_sources += files(xlsx.found() ? 'xlsx.c' : 'xlsx_none.c')
