/* A portal URL: a path from the portal's root, and ordered query parameters. */
#pragma once

#include "base/period.h"

typedef struct {
    char *name, *value;
} UrlParameter;

typedef struct {
    char *path;         /* percent-encoded */
    GArray *parameters; /* UrlParameter, decoded; ends with a NULL name */
} Url;

/* The path is `path`, followed by the segment `name` unless that is NULL. The parameters are copies
 * of those of `source`, which may be NULL. */
Url *url_new(const char *path, const char *name, const Url *source);
Url *url_copy(const Url *url);
void url_free(Url *url);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Url, url_free)

const UrlParameter *url_list_parameters(const Url *url);

/* Returns the last value of `name`, or NULL. */
const char *url_get(const Url *url, const char *name);

void url_append(Url *url, const char *name, const char *value);
/* Replaces each value of `name`. A NULL `value` removes the parameter. */
void url_set(Url *url, const char *name, const char *value);

/* Whether `url` has any parameter of the table `parameters`. */
bool url_has_any(const Url *url, const Parameter *parameters);
void url_remove_all(Url *url, const Parameter *parameters);

/* Replaces the period options with those that select `period`. */
void url_set_period(Url *url, Period period, GTimeZone *zone);

/* Returns the path and the query. The caller frees it. */
char *url_format(const Url *url);

/* Returns the shell command `sreport-eff SUBCOMMAND` with the parameters of `url` as options.
 * `subcommand` may be NULL. The caller frees the result. */
char *url_format_command(const Url *url, const char *subcommand);
