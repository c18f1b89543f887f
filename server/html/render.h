#pragma once

#include "server/html/page.h"

/* The Content-Security-Policy header under which a rendered page works. */
#define PORTAL_CONTENT_SECURITY_POLICY                                                             \
    "default-src 'none'; style-src 'self'; script-src 'self'; img-src 'self'; "                    \
    "form-action 'self'; base-uri 'none'; frame-ancestors 'none'"

/* Returns `page` as UTF-8 HTML. The caller drops the reference. */
GBytes *portal_page_render(const PortalPage *page);
