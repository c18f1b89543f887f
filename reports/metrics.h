/* The state of loading, the budgets and each partition's totals, in Prometheus's text format. */
#pragma once

#include "query/spec/spec.h"

/* Appends the gauges for the period of `spec` to `text`. */
[[nodiscard]] bool metrics_append_gauges(GString *text, const QuerySpec *spec, GError **error);
