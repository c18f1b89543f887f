#include "server/assets/assets.h"

#include "base/embed.h"
#include "reports/render/html_writer.h"

#include <pthread.h>

#define JAVASCRIPT_TYPE "text/javascript; charset=utf-8"

static constexpr size_t VERSION_LENGTH = 12;

static const unsigned char portal_style_sheet[] = {
#embed "portal.css" suffix(, 0)
};
static const unsigned char portal_script[] = {
#embed "portal.js" suffix(, 0)
};
static const unsigned char chart_script[] = {
#embed "charts.js" suffix(, 0)
};
static const unsigned char icon[] = {
#embed "icon.svg" suffix(, 0)
};

/* initialize_assets() completes them. */
static Asset assets[] = {
    { "portal.css", .content_type = "text/css; charset=utf-8" },
    { "portal.js", JAVASCRIPT_TYPE, .content = (const char *)portal_script },
    { "charts.js", JAVASCRIPT_TYPE, .content = (const char *)chart_script },
    { "sort_tables.js", JAVASCRIPT_TYPE, .content = (const char *)html_sort_script },
    { "icon.svg", "image/svg+xml", .content = (const char *)icon },
};

static void initialize_assets(void)
{
    GString *css = g_string_new(NULL);

    html_append_style_sheet(css);
    assets[0].content =
        g_string_free(g_string_append(css, (const char *)portal_style_sheet), false);
    for (size_t i = 0; i < G_N_ELEMENTS(assets); i++) {
        char *digest = g_compute_checksum_for_string(G_CHECKSUM_SHA256, assets[i].content, -1);

        digest[VERSION_LENGTH] = '\0';
        assets[i].version = digest;
        assets[i].length = strlen(assets[i].content);
    }
}

const Asset *asset_find(const char *name)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;

    pthread_once(&once, initialize_assets);
    for (size_t i = 0; i < G_N_ELEMENTS(assets); i++)
        if (g_str_equal(assets[i].name, name))
            return &assets[i];
    return NULL;
}
