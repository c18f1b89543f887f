reports_sources += files(
  'axis.c',
  'cell.c',
  'chart.c',
  'document.c',
  'histogram.c',
  'link.c',
)
