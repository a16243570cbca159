/*
 * Learns a hash that is linear over GF(2), without knowing which it is.
 *
 * Two keys with one out port differ by a member of the map's kernel. Once that is spanned, each out
 * port is one coset, and the cosets are numbered so that their numbers XOR as their keys do.
 */
#include <string.h>

#include "plan/steer/fit.h"

static union hash_key relative_key(const struct hash_rule *rule, const struct sample *sample)
{
    return key_xor(hash_rule_view(rule, sample->key), &rule->base);
}

/* Members that no key in the span reaches take the numbers that are left. */
static bool number_cosets(const struct lesson *lesson, const struct sample *const *first,
                          struct hash_rule *rule, bool *found)
{
    uint32_t count = lesson->group.count, n_labels = 1, n_seen = 0;
    memset(rule->members, 0xff, count * sizeof *rule->members);
    for (uint32_t member = 0; member < count; member++) {
        if (!first[member])
            continue;
        union hash_key key = relative_key(rule, first[member]);
        uint32_t label;
        if (!key_span_label(&rule->span, key, &label)) {
            label = n_labels;
            n_labels *= 2;
            if (!key_span_add(&rule->span, key, label))
                return false;
        }
        if (n_labels > count || rule->members[label] != NO_MEMBER)
            return true;
        rule->members[label] = lesson->group.ports[member];
        n_seen++;
    }
    *found = n_seen == n_labels;
    for (uint32_t member = 0; *found && member < count; member++)
        if (!first[member])
            rule->members[n_seen++] = lesson->group.ports[member];
    return true;
}

bool fit_linear(const struct lesson *lesson, struct hash_rule *rule, bool *found)
{
    const struct sample *first[MAX_PORTS] = { 0 };
    *found = false;
    if (lesson->group.count & (lesson->group.count - 1))
        return true;
    rule->profile = HASH_LINEAR;
    rule->base = hash_rule_view(rule, lesson->samples[0].key);
    for (const struct sample *row = lesson->samples; row < lesson->samples + lesson->count; row++) {
        if (!first[row->member])
            first[row->member] = row;
        union hash_key other = relative_key(rule, first[row->member]);
        if (!key_span_add(&rule->span, key_xor(relative_key(rule, row), &other), 0))
            return false;
    }
    return number_cosets(lesson, first, rule, found);
}
