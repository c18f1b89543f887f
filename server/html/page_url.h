/* Reads and changes the query of a percent-encoded URL. The caller frees each result. */
#pragma once

/* Returns the decoded value of the last parameter `name`, or NULL if it is absent, empty or
 * malformed. */
char *page_url_get_parameter(const char *url, const char *name);

/* Returns `url` with the parameter `name` set to `value`, or without it if `value` is NULL. */
char *page_url_set_parameter(const char *url, const char *name, const char *value);
