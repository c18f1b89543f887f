/* The URL of the page one level below a name, bar or time. */
#pragma once

#include "server/pages/context.h"

/* A level of the hierarchy that has a page of its own. */
typedef struct {
    const char *column, *option, *path; /* "username", "user", "/users" */
} SubjectKind;

/* From the widest to the narrowest. Ends with a NULL `column`. */
extern const SubjectKind subject_kinds[];

/* Returns the page of `name`, with the period and the other filters of `selection`. */
Url *links_create_subject_url(const PageContext *context, const SubjectKind *kind, const char *name,
                              const Url *selection);

/* The `build_url` of a PortalPage. `context` is the PageContext. */
char *links_build_url(const DocumentLink *link, void *context);

/* Whether the filter `option`=`name` is permitted in `scope` only together with the viewer's own
 * user filter: it names an account that they do not coordinate. */
bool links_needs_own_user_filter(const AccessScope *scope, const char *option, const char *name);
