/*
 * The way from a NIC to memory, and the CPU's traffic that shares it. The rules are our own.
 * Rates here are bytes per nanosecond, and latencies nanoseconds.
 */
#ifndef SIM_MODEL_MEMORY_PATH_H
#define SIM_MODEL_MEMORY_PATH_H

#include "closwork/types.h"

#define BITS_PER_SECOND_IN_BYTE_PER_NS 8e9

struct cpu_step {
    cw_time from;
    double demand;
};

struct memory_path {
    double pcie_rate, memory_rate;
    double credits; /* bytes */
    double latency, contention;
    struct cpu_step *steps; /* in order of time, the first from 0 */
    size_t n_steps;
    cw_time period; /* after which the steps repeat, or CW_NEVER */
};

/* The memory traffic of a CPU that is allowed `share` of its demand. It holds before `*until`. */
double memory_cpu_traffic(const struct memory_path *path, double share, cw_time now,
                          cw_time *until);
/* The bytes that it moves between two times. */
double memory_cpu_bytes(const struct memory_path *path, double share, cw_time from, cw_time to);

/* The most that the NIC can write beside that traffic. */
double memory_capacity(const struct memory_path *path, double cpu);
/* The bytes on their way while it writes at `rate`. */
double memory_occupancy(const struct memory_path *path, double cpu, double rate);

#endif
