#pragma once

#include "query/advice/result.h"
#include "reports/document/document.h"

/* Adds the card of `advice`, which must have `options`. With `with_user` it names the owner. */
void advice_add_card(Document *document, const Advice *advice, bool with_user);
