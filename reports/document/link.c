#include "reports/document/link.h"

DocumentLink link_copy(DocumentLink link, GStringChunk *texts)
{
    const char **strings[] = { &link.url, &link.column, &link.value };

    for (size_t i = 0; i < G_N_ELEMENTS(strings); i++)
        if (*strings[i])
            *strings[i] = g_string_chunk_insert(texts, *strings[i]);
    return link;
}
