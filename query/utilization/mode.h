/* The two sets of metrics that a sweep computes. */
#pragma once

typedef enum {
    UTILIZATION_MODE_CAPACITY,      /* the command `utilization` */
    UTILIZATION_MODE_FRAGMENTATION, /* the command `fragmentation` */
} UtilizationMode;
