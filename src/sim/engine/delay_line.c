/* A long or slow link keeps its packets in a ring, where they are in order of arrival. */
#include <stdlib.h>

#include "sim/engine/lane.h"
#include "sim/model/timed_queue.h"

struct delay_line {
    struct timer head_arrives;
    struct timed_queue packets;
    uint32_t inbox;
    struct delay_line *next;
};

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

void delay_lines_add(struct lane *lane, struct port *port, const struct parcel *parcel)
{
    struct delay_line *line = line_of(&lane->lines, port);
    if (!line || !timed_queue_push(&line->packets, &parcel->packet, parcel->time)) {
        lane_note_no_memory(lane);
        return;
    }
    if (line->packets.count == 1)
        timers_set(&lane->lines.heads, &line->head_arrives, parcel->time);
}

void delay_lines_release(struct lane *lane)
{
    struct timers *heads = &lane->lines.heads;
    cw_time limit = lane->worker.ends[WINDOWS_AHEAD - 1];
    while (heads->next < limit) {
        struct delay_line *line =
            CONTAINER_OF(timers_first(heads), struct delay_line, head_arrives);
        for (cw_time arrival; (arrival = timed_queue_next(&line->packets)) < limit;) {
            struct parcel head = timed_queue_pop(&line->packets);
            struct parcel *room = inbox_slot(&lane->worker, line->inbox, arrival);
            if (room)
                *room = head;
        }
        timers_set(heads, &line->head_arrives, timed_queue_next(&line->packets));
    }
}

void delay_lines_free(struct delay_lines *lines)
{
    while (lines->all) {
        struct delay_line *line = lines->all;
        lines->all = line->next;
        free(line->packets.items);
        free(line);
    }
    timers_free(&lines->heads);
}
