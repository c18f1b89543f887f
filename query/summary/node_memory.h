#pragma once

#include "query/result_table.h"
#include "query/spec/spec.h"

/* Returns arch, per_cpu_bytes, per_core_bytes, nodes, cores_per_node (a mean) and gpus (a sum), for
 * the nodes at the end of `spec->period` whose memory is known. */
[[nodiscard]] ResultTable *node_memory_fetch(const QuerySpec *spec, GError **error);
