/* A simulated cluster, written as the slurm.conf, `sacct -P` text and associations that it would
 * produce. */
#pragma once

#include <glib.h>
#include <stdint.h>
#include <stdio.h>

#define SIMULATION_CLUSTER "demo"
#define SIMULATION_ARCH_FEATURES "skylake,rome,genoa,bigmem,a100"

typedef struct {
    int64_t jobs;         /* exactly this many job records are written */
    int32_t days;         /* the jobs are submitted over this many days before `now` */
    int64_t now;          /* the simulated time of the sacct call, in epoch seconds */
    uint32_t seed;        /* equal options give equal text */
    GTimeZone *zone;      /* the zone of the printed times, which have no UTC offset */
    bool has_unused_gpus; /* some jobs with several GPUs use only one */
} Simulation;

/* The cluster's size follows from the jobs per day. These return false, with errno set, if
 * writing fails. */
bool simulation_write_conf(const Simulation *simulation, FILE *stream);
bool simulation_write_sacct(const Simulation *simulation, FILE *stream);
bool simulation_write_associations(const Simulation *simulation, FILE *stream);
