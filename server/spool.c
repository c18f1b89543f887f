#include "server/spool.h"

#include <errno.h>
#include <fcntl.h>
#include <unistd.h>

static constexpr size_t MAX_BYTES_IN_MEMORY = (size_t)512 * 1024;

static bool write_all(int file, const void *data, size_t size)
{
    for (size_t offset = 0; offset < size;) {
        const ssize_t count = write(file, (const char *)data + offset, size - offset);

        if (count < 0 && errno != EINTR)
            return false;
        offset += (size_t)MAX(count, 0);
    }
    return true;
}

static bool move_to_file(Spool *spool)
{
    g_autofree char *path = g_build_filename(g_get_tmp_dir(), "sreport-eff-XXXXXX", NULL);
    g_autoptr(GByteArray) bytes = g_steal_pointer(&spool->bytes);

    spool->file = g_mkstemp_full(path, O_RDWR | O_CLOEXEC, 0600);
    return spool->file >= 0 && unlink(path) == 0 && write_all(spool->file, bytes->data, bytes->len);
}

static ssize_t write_to_spool(void *cookie, const char *data, size_t size)
{
    Spool *spool = cookie;

    if (spool->write_errno)
        return 0;
    spool->size += size;
    if (spool->size <= MAX_BYTES_IN_MEMORY) {
        g_byte_array_append(spool->bytes, (const guint8 *)data, (unsigned)size);
    } else if ((spool->bytes && !move_to_file(spool)) || !write_all(spool->file, data, size)) {
        spool->write_errno = errno;
        return 0;
    }
    return (ssize_t)size;
}

FILE *spool_open(Spool *spool)
{
    *spool = (Spool){ .bytes = g_byte_array_new(), .file = -1 };
    return fopencookie(spool, "w", (cookie_io_functions_t){ .write = write_to_spool });
}

void spool_clear(Spool *spool)
{
    g_clear_pointer(&spool->bytes, g_byte_array_unref);
    if (spool->file >= 0)
        close(spool->file);
    spool->file = -1;
}
