#include "base/suggest.h"

#include <ctype.h>
#include <stdio.h>
#include <string.h>
#include <strings.h>

#include "closwork/types.h"

#define LONGEST_NAME 63

static bool alike(char a, char b)
{
    return tolower((unsigned char)a) == tolower((unsigned char)b);
}

/* Insertions, deletions, substitutions and swaps of neighbours. */
static size_t edit_distance(const char *a, size_t n_a, const char *b, size_t n_b)
{
    uint8_t cost[LONGEST_NAME + 1][LONGEST_NAME + 1];
    for (size_t i = 0; i <= n_a; i++) {
        for (size_t j = 0; j <= n_b; j++) {
            int64_t best = (int64_t)(i + j);
            if (i && j)
                best = cw_min(cw_min(cost[i - 1][j], cost[i][j - 1]) + 1,
                              cost[i - 1][j - 1] + !alike(a[i - 1], b[j - 1]));
            if (i > 1 && j > 1 && alike(a[i - 1], b[j - 2]) && alike(a[i - 2], b[j - 1]))
                best = cw_min(best, cost[i - 2][j - 2] + 1);
            cost[i][j] = (uint8_t)best;
        }
    }
    return cost[n_a][n_b];
}

void suggestion_offer(struct suggestion *suggestion, const char *name)
{
    size_t n_typed = strlen(suggestion->typed), n_name = strlen(name);
    if (n_typed > LONGEST_NAME || n_name > LONGEST_NAME)
        return;
    const char *last_part = strrchr(name, '.');
    bool lacks_owner = last_part && strcasecmp(last_part + 1, suggestion->typed) == 0;
    size_t distance = lacks_owner ? 1 : edit_distance(suggestion->typed, n_typed, name, n_name);
    if (distance > 1 + n_typed / 4 || (suggestion->hint[0] && distance >= suggestion->distance))
        return;
    suggestion->distance = distance;
    snprintf(suggestion->hint, sizeof suggestion->hint, " (did you mean '%s'?)", name);
}
