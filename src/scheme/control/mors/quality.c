#include "scheme/control/mors/quality.h"

#include <math.h>

#define LEAST_FREE 0.05
#define TIE 1e-9

struct slot_forecast {
    double rate, crowding; /* bytes per picosecond */
    double delay;
};

/* On each link a flow gets what is left, or at least a fair share. */
static struct slot_forecast forecast_slot(const struct mors_outlook *outlooks, uint32_t n_links,
                                          int64_t slot)
{
    struct slot_forecast path = { .rate = INFINITY };
    for (uint32_t i = 0; i < n_links; i++) {
        const struct mors_link *link = outlooks[i].link;
        const struct mors_cell *cell = &link->cells[mors_ring_index(link->config, slot)];
        struct mors_load others = mors_forecast(&outlooks[i], slot);
        double booked = (double)cell->booked / MORS_WHOLE_LINK;
        double unused = fmax(LEAST_FREE, 1 - others.share);
        double share = fmax(unused - booked, unused / (cell->n_booked + 1));
        path.rate = fmin(path.rate, share * link->capacity);
        path.crowding += (booked + others.share) * link->capacity;
        path.delay += others.delay;
    }
    return path;
}

static double propagation(const struct mors_path *path)
{
    double sum = 0;
    for (uint32_t i = 0; i < path->n_links; i++)
        sum += (double)path->links[i]->propagation;
    return sum;
}

static double bottleneck(const struct mors_path *path)
{
    double least = INFINITY;
    for (uint32_t i = 0; i < path->n_links; i++)
        least = fmin(least, path->links[i]->capacity);
    return least;
}

static int64_t horizon(const struct mors_path *path)
{
    return path->links[0]->slot + path->links[0]->config->history;
}

struct mors_estimate mors_estimate(const struct mors_path *path, struct mors_burst burst,
                                   cw_time now)
{
    struct mors_outlook outlooks[MORS_MAX_LINKS];
    for (uint32_t i = 0; i < path->n_links; i++)
        outlooks[i] = mors_link_outlook(path->links[i], now);

    cw_time length = path->links[0]->config->slot;
    struct mors_estimate estimate = { 0 };
    double left = (double)burst.bytes, delay = 0;
    for (int64_t slot = burst.start / length; left > 0 && slot < horizon(path); slot++) {
        struct slot_forecast then = forecast_slot(outlooks, path->n_links, slot);
        double time = (double)((slot + 1) * length - cw_max(burst.start, slot * length));
        bool finishes = left <= time * then.rate * (1 + TIE);
        if (finishes)
            time = left / then.rate;
        left = finishes ? 0 : left - time * then.rate;
        estimate.sending += time;
        estimate.crowding += time * then.crowding;
        delay = then.delay;
    }
    /* Beyond the forecast, at the mean rate so far. */
    if (left > 0)
        estimate.sending +=
            left / (estimate.sending > 0 ? ((double)burst.bytes - left) / estimate.sending
                                         : bottleneck(path));
    estimate.total = estimate.sending + propagation(path) + delay;
    return estimate;
}

double mors_ideal_time(const struct mors_path *paths, size_t n_paths, int64_t bytes)
{
    double least = INFINITY;
    for (size_t i = 0; i < n_paths; i++)
        least = fmin(least, (double)bytes / bottleneck(&paths[i]) + propagation(&paths[i]));
    return least;
}

bool mors_path_is_excluded(const struct mors_path *path)
{
    for (uint32_t i = 0; i < path->n_links; i++)
        if (mors_link_is_excluded(path->links[i]))
            return true;
    return path->is_mute;
}

size_t mors_choose(const struct mors_path *paths, size_t n_paths, size_t current,
                   struct mors_burst burst, cw_time now)
{
    double ideal = mors_ideal_time(paths, n_paths, burst.bytes);
    double best_quality = 0, best_crowding = 0, current_quality = 0;
    size_t best = current;
    for (size_t i = 0; i < n_paths; i++) {
        if (mors_path_is_excluded(&paths[i]))
            continue;
        struct mors_estimate estimate = mors_estimate(&paths[i], burst, now);
        double quality = ideal / estimate.total;
        if (i == current)
            current_quality = quality;
        if (quality > best_quality + TIE ||
            (quality >= best_quality - TIE && estimate.crowding < best_crowding)) {
            best = i;
            best_quality = quality;
            best_crowding = estimate.crowding;
        }
    }
    double hysteresis = paths->links[0]->config->hysteresis;
    return best_quality > current_quality * (1 + hysteresis) + TIE ? best : current;
}

/* A link clears the bookings of a slot that has passed. */
static void change_bookings(const struct mors_path *path, struct mors_booking booking, int sign)
{
    for (uint32_t i = 0; i < path->n_links; i++) {
        struct mors_link *link = path->links[i];
        int share = (int)(fmin(booking.rate / link->capacity, 1) * MORS_WHOLE_LINK + 0.5);
        for (int64_t slot = cw_max(booking.first, link->slot); slot < booking.end; slot++) {
            struct mors_cell *cell = &link->cells[mors_ring_index(link->config, slot)];
            cell->booked += (uint32_t)(sign * share);
            cell->n_booked = (uint16_t)(cell->n_booked + sign);
        }
    }
}

struct mors_booking mors_book(const struct mors_path *path, struct mors_burst burst, cw_time until,
                              cw_time now)
{
    cw_time length = path->links[0]->config->slot;
    double sending = mors_estimate(path, burst, now).sending;
    cw_time end = burst.start + (cw_time)fmin(sending, (double)(horizon(path) * length));
    struct mors_booking booking = {
        .first = burst.start / length,
        .end = cw_min((cw_max(end, until) + length - 1) / length, horizon(path)),
        .rate = (double)burst.bytes / sending,
    };
    change_bookings(path, booking, 1);
    return booking;
}

void mors_cancel(const struct mors_path *path, struct mors_booking booking)
{
    change_bookings(path, booking, -1);
}
