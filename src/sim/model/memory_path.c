#include "sim/model/memory_path.h"

#include <math.h>

/* Of the memory's bandwidth, so that a write always ends. */
#define MOST_FOR_CPU 0.95

static double allowed(const struct memory_path *path, size_t step, double share)
{
    return fmin(path->steps[step].demand * share, MOST_FOR_CPU * path->memory_rate);
}

static cw_time end_of(const struct memory_path *path, size_t step)
{
    return step + 1 < path->n_steps ? path->steps[step + 1].from : path->period;
}

double memory_cpu_traffic(const struct memory_path *path, double share, cw_time now, cw_time *until)
{
    cw_time phase = now % path->period;
    size_t low = 0;
    for (size_t high = path->n_steps; high - low > 1;) {
        size_t middle = (low + high) / 2;
        *(path->steps[middle].from <= phase ? &low : &high) = middle;
    }
    *until = now - phase + end_of(path, low);
    return allowed(path, low, share);
}

static double bytes_in_period(const struct memory_path *path, double share, cw_time phase)
{
    double bytes = 0;
    for (size_t i = 0; i < path->n_steps && path->steps[i].from < phase; i++)
        bytes += allowed(path, i, share) *
                 (double)(cw_min(end_of(path, i), phase) - path->steps[i].from) / CW_NS;
    return bytes;
}

double memory_cpu_bytes(const struct memory_path *path, double share, cw_time from, cw_time to)
{
    int64_t periods = to / path->period - from / path->period;
    double whole = periods ? (double)periods * bytes_in_period(path, share, path->period) : 0;
    return whole + bytes_in_period(path, share, to % path->period) -
           bytes_in_period(path, share, from % path->period);
}

/*
 * Under total traffic y a write takes L(y) = latency + contention * y / (memory_rate - y).
 * The credits allow the x at which x * L(cpu + x) = credits, the root of a quadratic.
 */
double memory_capacity(const struct memory_path *path, double cpu)
{
    double spare = path->memory_rate - cpu, product = path->credits * spare;
    double b = path->latency * spare + path->contention * cpu + path->credits;
    double root = sqrt(fmax(b * b + 4 * (path->contention - path->latency) * product, 0));
    return fmin(path->pcie_rate, 2 * product / (b + root));
}

/* Little's law. */
double memory_occupancy(const struct memory_path *path, double cpu, double rate)
{
    double total = cpu + rate;
    if (total >= path->memory_rate)
        return path->credits;
    double latency = path->latency + path->contention * total / (path->memory_rate - total);
    return fmin(path->credits, rate * latency);
}
