/* What the fuzz targets share. A target is a table of parsers, and checks properties with
 * g_assert(). */
#pragma once

#include "base/text.h"

/* Separates the sections of an input, such as the outputs of successive commands. */
constexpr char SECTION_SEPARATOR = '\f';
/* 2026-03-02T00:00:00Z */
constexpr int64_t FUZZ_NOW = 1772409600;

typedef struct {
    const char *name; /* the first line of an input selects the parser of that name */
    /* `bytes` is the rest of the input, and `text` a NUL-terminated copy. */
    void (*run)(Span bytes, const char *text);
} FuzzParser;

/* Each target defines it. It ends with {}. */
extern const FuzzParser fuzz_parsers[];

/* Returns a zone with daylight saving time. */
GTimeZone *fuzz_get_zone(void);

/* Replaces the contents of the process's one in-memory file with `bytes`, and returns its path. */
const char *fuzz_write_file(Span bytes);

/* The caller frees the result. */
GString *fuzz_copy_to_string(Span bytes);

/* Defines the function that the linker calls instead of `name`, which meson.build must list. */
#define REPLACE_FUNCTION(Result, name, ...)                                                        \
    typeof(name) replacement_of_##name __asm__("__wrap_" #name);                                   \
    Result replacement_of_##name(__VA_ARGS__)
