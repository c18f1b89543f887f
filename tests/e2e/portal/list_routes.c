/* Prints the method and the path of each route of the server, for samples.c. */
#include "server/routes.h"

int main(void)
{
    for (const Route *const *table = route_tables; *table; table++)
        for (const Route *route = *table; route->path; route++)
            printf("%s %s %s\n", route->method == HTTP_POST ? "POST" : "GET", route->path,
                   route->is_static ? "static" : "dynamic");
    return 0;
}
