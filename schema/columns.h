/* The columns of the commands. These tables drive --format, --sort, the help, every output format
 * and the comments of the views. The values come from the views. */
#pragma once

#include "base/enum_names.h"
#include "base/output.h"

typedef struct {
    const char *name;
    const char *heading;
    ColumnUnit unit;
    const char *sql; /* an expression over the query's result; NULL for a column of a view */
    const char *comment;
    const char *measures; /* for a total, the names of its measures, separated by spaces */
} ColumnDefinition;

typedef struct {
    const ColumnDefinition *items;
    size_t count;
} ColumnSet;

#define COLUMNS(array) { array, G_N_ELEMENTS(array) }

/* Each pair has the columns of one job, step or finding, and those of a group of them. */
extern const ColumnSet job_columns, job_total_columns;
extern const ColumnSet step_columns, step_total_columns;
extern const ColumnSet finding_columns, finding_total_columns;

/* The cost of a job or of a group of jobs. eff.jobs lacks these columns. */
extern const ColumnSet cost_columns;

/* Returns the column of `columns` that is called `name`, or NULL. */
const ColumnDefinition *columns_find(const ColumnSet *columns, const char *name);

/* Appends a pointer to each of `columns` to `list`, and returns `list`. */
GPtrArray *columns_add_all(GPtrArray *list, const ColumnSet *columns);

/* Each returns the columns of a listing and of its view in schema eff, in order, as borrowed `const
 * ColumnDefinition *`. The caller frees the array. */
GPtrArray *columns_list_for_jobs(void);
GPtrArray *columns_list_for_steps(void);
GPtrArray *columns_list_for_findings(void);
