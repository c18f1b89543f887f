reports_sources += files(
  'address_book.c',
  'budget_warnings.c',
  'mail.c',
  'notify.c',
  'template.c',
)
reports_sources += files(gmime.found() ? 'message.c' : 'message_none.c')
