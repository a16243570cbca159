/* The agenda, against a list that is searched for its least event. */
#include <string.h>

#include "support/check.h"
#include "workload/job/agenda.h"

#define MOST_EVENTS 600

struct list {
    struct event events[MOST_EVENTS];
    size_t count;
};

static void take_and_compare(struct agenda *agenda, struct list *list)
{
    size_t first = 0;
    for (size_t i = 1; i < list->count; i++)
        first = list->events[i].time < list->events[first].time ? i : first;
    struct event wanted = list->events[first], taken = { 0 };
    memmove(list->events + first, list->events + first + 1, (--list->count - first) * sizeof taken);
    assert_int_equal(agenda_next(agenda), wanted.time);
    assert_false(agenda_take(agenda, wanted.time, &taken));
    assert_true(agenda_take(agenda, wanted.time + 1, &taken));
    assert_int_equal(taken.detail, wanted.detail);
    assert_int_equal(agenda->now, wanted.time);
    bool has_more = false;
    for (size_t i = 0; i < list->count; i++)
        has_more |= list->events[i].time == wanted.time;
    assert_int_equal(agenda_has_more_now(agenda), has_more);
}

TEST(events_come_by_time_and_then_as_they_were_added)
{
    struct cw_random random = { 1 };
    struct agenda agenda = { 0 };
    struct list list = { 0 };
    uint32_t n_added = 0;
    for (int phase = 0; phase < 400; phase++) {
        size_t size = cw_random_below(&random, 2) ? 5 : cw_random_below(&random, MOST_EVENTS);
        uint32_t spread = 1U << cw_random_below(&random, 12), shift = cw_random_below(&random, 24);
        for (int step = 0; step < 300; step++) {
            if (list.count >= size || (list.count && cw_random_below(&random, 4) == 0)) {
                if (list.count)
                    take_and_compare(&agenda, &list);
                continue;
            }
            cw_time delay = (cw_time)cw_random_below(&random, spread) << shift;
            list.events[list.count] =
                (struct event){ .time = agenda.now + delay, .detail = n_added++ };
            agenda_add(&agenda, list.events[list.count++]);
        }
    }
    while (list.count)
        take_and_compare(&agenda, &list);
    assert_int_equal(agenda_next(&agenda), CW_NEVER);
    agenda_free(&agenda);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(events_come_by_time_and_then_as_they_were_added),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
