#include "server/routes.h"

#include "server/api/api.h"
#include "server/assets/assets.h"
#include "server/pages/pages.h"

static bool serve_asset(Request *request, Response *response, GError **error)
{
    const Asset *asset = asset_find(request->path_argument);

    if (!asset)
        return fail_with(error, ERROR_NOT_FOUND, "there is no asset \"%s\"",
                         request->path_argument);
    response->content_type = asset->content_type;
    response->is_immutable = g_strcmp0(request_get_parameter(request, "v"), asset->version) == 0;
    fwrite(asset->content, 1, asset->length, response->body);
    return true;
}

static const Route asset_routes[] = {
    { HTTP_GET, ASSET_PATH_PREFIX "{name}", serve_asset, .is_static = true },
    {},
};

const Route *const route_tables[] = {
    api_routes,
    asset_routes,
    page_routes,
    NULL,
};
