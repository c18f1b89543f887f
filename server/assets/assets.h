/* The style sheet, scripts and icon of the portal, which are embedded in the program. */
#pragma once

#include <glib.h>

#define ASSET_PATH_PREFIX "/assets/"

typedef struct {
    const char *name, *content_type;
    const char *content; /* lives as long as the process */
    size_t length;
    /* A hash of `content`. Pages request ASSET_PATH_PREFIX NAME?v=VERSION, so a browser may cache
     * the response indefinitely. */
    const char *version;
} Asset;

/* Returns NULL if no asset has `name`. Is thread-safe. */
const Asset *asset_find(const char *name);
