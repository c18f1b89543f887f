/* A command's structured documentation: the source of --help, its man page and its completion. */
#pragma once

#include "cli/command.h"
#include "query/spec/projection.h"

typedef enum {
    HELP_SUBCOMMANDS, /* subcommands or actions; each term starts with the name */
    HELP_OPTIONS,
    HELP_TERMS, /* findings or settings */
    HELP_DIMENSIONS,
    HELP_COLUMNS,
} HelpListKind;

typedef struct {
    HelpListKind kind;
    const char *title;
    GPtrArray *terms;
    GPtrArray *descriptions; /* one for each term; NULL for a dimension */
} HelpList;

struct CommandHelp {
    const Command *command;
    char *usage;
    GPtrArray *lists; /* HelpList, in the order of their kinds */
};

extern const Parameter help_parameter;

/* `name` is NULL for the default command. */
CommandHelp *help_new(const Command *command, const char *name);
void help_free(CommandHelp *help);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(CommandHelp, help_free)

/* For a Command's `add_help_lists`. help_add_entry() copies its texts into the last list started;
 * `description` is NULL for a dimension. */
void help_start_list(CommandHelp *help, HelpListKind kind, const char *title);
void help_add_entry(CommandHelp *help, const char *term, const char *description);

/* Adds a list of `columns`, which are const ColumnDefinition pointers. `title` is NULL for the
 * default. */
void help_add_columns(CommandHelp *help, const char *title, const GPtrArray *columns);

/* Returns false for dimensions and columns, of which --help and man pages show only the names. */
bool help_list_shows_descriptions(const HelpList *list);

void help_print(const CommandHelp *help);

/* For `-o help`: prints each available column of `projection` with its meaning. */
void help_print_columns(const Projection *projection);
