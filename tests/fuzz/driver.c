/* The entry points that libFuzzer calls, and the helpers of fuzz.h. */
#include "tests/fuzz/fuzz.h"

#include "base/times.h"

#include <signal.h>
#include <sys/mman.h>
#include <unistd.h>

int LLVMFuzzerInitialize(int *argc, char ***argv);
int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

static GTimeZone *zone;
static int file_descriptor;
static FormatBuffer file_path;

GTimeZone *fuzz_get_zone(void)
{
    return zone;
}

const char *fuzz_write_file(Span bytes)
{
    if (ftruncate(file_descriptor, 0) != 0 ||
        pwrite(file_descriptor, bytes.data, bytes.length, 0) != (ssize_t)bytes.length)
        g_error("cannot write %s", file_path.text);
    return file_path.text;
}

GString *fuzz_copy_to_string(Span bytes)
{
    return g_string_new_len(bytes.data, (gssize)bytes.length);
}

/* libFuzzer limits only wall time. On SIGUSR1 it prints its statistics and exits with status 0. */
static void stop_fuzzing(int)
{
    raise(SIGUSR1);
}

int LLVMFuzzerInitialize(int *, char ***)
{
    g_log_set_always_fatal(G_LOG_LEVEL_CRITICAL | G_LOG_LEVEL_WARNING);
    signal(SIGXCPU, stop_fuzzing);
    zone = zone_open("Europe/Paris", NULL);
    file_descriptor = memfd_create("input", MFD_CLOEXEC);
    g_snprintf(file_path.text, sizeof file_path.text, "/proc/self/fd/%d", file_descriptor);
    return 0;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    Span bytes = { (const char *)data, size };
    const Span name = span_consume_field(&bytes, '\n');

    for (const FuzzParser *parser = fuzz_parsers; parser->name; parser++) {
        if (span_equals_string(name, parser->name)) {
            g_autofree char *text = g_strndup(bytes.data, bytes.length);

            parser->run(bytes, text);
            return 0;
        }
    }
    return -1; /* omits the input from the corpus */
}
