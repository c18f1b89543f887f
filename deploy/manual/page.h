/* Traverses the commands' help and the example configuration, for man pages and for Markdown. */
#pragma once

#include "cli/help.h"

typedef struct {
    const Command *command;
    const char *name; /* NULL for the default command */
    const char *purpose;
} DocumentedCommand;

/* The default command, then the subcommands. Ends with a row whose `command` is NULL. */
extern const DocumentedCommand documented_commands[];

typedef struct Page Page;

/* An output format. Each function takes plain text without newlines, and escapes it. */
typedef struct {
    void (*append_section)(Page *page, const char *title); /* a standard section of a man page */
    void (*append_subsection)(Page *page, const char *title);
    void (*append_synopsis)(Page *page, const char *synopsis);
    void (*append_paragraph)(Page *page, const char *text);
    void (*append_example)(Page *page, const char *line);
    void (*append_entry)(Page *page, const char *term, const char *description);
    void (*append_list)(Page *page, const HelpList *list);
} PageFormat;

struct Page {
    const PageFormat *format;
    GString *text;
};

/* Appends a command's synopsis, description, lists and notes. */
void page_append_command(Page *page, const CommandHelp *help);

/* Each appends one entry for each environment variable or exit status. */
void page_append_environment(Page *page);
void page_append_exit_statuses(Page *page);

/* Appends the groups and keys of `example`, the text of deploy/sreport-eff.conf. */
void page_append_config(Page *page, const char *example);

/* Fails if `example` lacks a key of `config_keys`. */
[[nodiscard]] bool page_check_config_keys(const char *example, GError **error);
