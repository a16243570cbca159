/* A long or slow link keeps its packets in a ring, where they are in order of arrival. */
#include <stdlib.h>

#include "sim/engine/lane.h"

struct delay_line {
    struct timer head_arrives;
    struct parcel *ring;
    size_t head, count, capacity;
    uint32_t inbox;
    struct delay_line *next;
};

static struct parcel *nth(const struct delay_line *line, size_t n)
{
    return &line->ring[(line->head + n) & (line->capacity - 1)];
}

static struct delay_line *line_of(struct delay_lines *lines, struct port *port)
{
    if (port->driver_state || !timers_reserve(&lines->heads, lines->count + 1))
        return port->driver_state;
    struct delay_line *line = malloc(sizeof *line);
    if (!line)
        return NULL;
    *line = (struct delay_line){ .inbox = port->inbox, .next = lines->all };
    lines->count++;
    return lines->all = port->driver_state = line;
}

static bool grow(struct delay_line *line)
{
    size_t capacity = line->capacity ? 2 * line->capacity : 4;
    struct parcel *ring = aligned_alloc(CACHE_LINE, capacity * sizeof *ring);
    if (!ring)
        return false;
    for (size_t i = 0; i < line->count; i++)
        ring[i] = *nth(line, i);
    free(line->ring);
    line->ring = ring;
    line->head = 0;
    line->capacity = capacity;
    return true;
}

void delay_lines_add(struct lane *lane, struct port *port, const struct parcel *parcel)
{
    struct delay_line *line = line_of(&lane->lines, port);
    if (!line || (line->count == line->capacity && !grow(line))) {
        lane_note_no_memory(lane);
        return;
    }
    *nth(line, line->count++) = *parcel;
    if (line->count == 1)
        timers_set(&lane->lines.heads, &line->head_arrives, parcel->time);
}

void delay_lines_release(struct lane *lane)
{
    struct timers *heads = &lane->lines.heads;
    cw_time limit = lane->worker.ends[WINDOWS_AHEAD - 1];
    while (heads->next < limit) {
        struct delay_line *line =
            CONTAINER_OF(timers_first(heads), struct delay_line, head_arrives);
        for (; line->count && nth(line, 0)->time < limit; line->head++, line->count--) {
            struct parcel *room = inbox_slot(&lane->worker, line->inbox, nth(line, 0)->time);
            if (room)
                *room = *nth(line, 0);
        }
        timers_set(heads, &line->head_arrives, line->count ? nth(line, 0)->time : CW_NEVER);
    }
}

void delay_lines_free(struct delay_lines *lines)
{
    while (lines->all) {
        struct delay_line *line = lines->all;
        lines->all = line->next;
        free(line->ring);
        free(line);
    }
    timers_free(&lines->heads);
}
