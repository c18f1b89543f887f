/* Runs independent queries concurrently, in sessions that share one snapshot. */
#pragma once

#include "query/spec/spec.h"

/* Any thread may call it, and it must use no session but `session`. */
typedef bool ParallelTaskFunction(void *task, Session *session, GError **error);

/* Calls `run_task` for each of `tasks`, starting them in order, on `session` or on an additional
 * session. If no additional one can be opened, `session` runs them all. After a failure no further
 * task starts, and `error` is set. */
[[nodiscard]] bool parallel_run_tasks(const GPtrArray *tasks, ParallelTaskFunction *run_task,
                                      Session *session, ConnectionOptions *connection_options,
                                      GError **error);

/* Fetches one part of a page into `context`. Any thread may call it. `spec` is a copy that is bound
 * to the session to use. */
typedef bool PartFetcher(void *context, const QuerySpec *spec, GError **error);

/* Calls each of the NULL-terminated `fetchers`, starting them in order, on the session of `spec`
 * or, if `spec` has `connection_options`, on a second one. A third would spend more time on loading
 * the catalogs than such short queries take. It fails like parallel_run_tasks(). */
[[nodiscard]] bool parallel_fetch_parts(PartFetcher *const *fetchers, void *context,
                                        const QuerySpec *spec, GError **error);
