/* All routes of the server. tests/e2e/portal/access_test.c requests each as every kind of user. */
#pragma once

#include "server/route.h"

/* NULL-terminated. The first route that matches a request handles it. */
extern const Route *const route_tables[];
