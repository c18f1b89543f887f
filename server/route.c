#include "server/route.h"

bool route_match_path(const Route *route, char *const *segments, const char **path_argument)
{
    Span pattern = span_from_string(route->path + 1);
    const char *argument = NULL;

    for (; *segments && pattern.length; segments++) {
        const Span expected = span_consume_field(&pattern, '/');

        if (*expected.data == '{')
            argument = *segments;
        else if (!span_equals_string(expected, *segments))
            return false;
    }
    if (*segments || pattern.length)
        return false;
    *path_argument = argument;
    return true;
}
