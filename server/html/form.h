#pragma once

#include "server/html/page.h"

/* Whether `form` has only dates, and hidden or advanced inputs. It is then one button until opened.
 */
bool form_is_collapsed(const Form *form);

void form_append_html(GString *html, const Form *form, const char *base_path);
