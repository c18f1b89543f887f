/* A stream that holds its bytes in memory while they are few, and then in an unlinked temporary
 * file. So a large response takes little memory, and a slow client holds no database connection. */
#pragma once

#include "base/error.h"

#include <stdio.h>

typedef struct {
    GByteArray *bytes; /* NULL once there is a file */
    int file;          /* its descriptor, or -1 */
    size_t size;
    int write_errno; /* of the first write that failed, or 0 */
} Spool;

/* Initializes `spool`, and returns a stream that writes to it. Close the stream before reading or
 * clearing `spool`. */
FILE *spool_open(Spool *spool);
void spool_clear(Spool *spool);
