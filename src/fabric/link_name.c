#include "fabric/link_name.h"

#include <stdlib.h>
#include <string.h>

#include "base/error.h"

uint32_t cables_between(const struct topology *topology, uint32_t a, uint32_t b)
{
    uint32_t count = 0;
    for (uint32_t i = 0; i < topology->nodes[a].n_ports; i++)
        count += topology_port(topology, a, i)->peer == b;
    return count;
}

bool link_name_parse(const struct topology *topology, const char *text, uint32_t *a, uint32_t *b,
                     struct cw_error *err)
{
    char *copy = strdup(text);
    if (!copy)
        return fail_no_memory(err);
    unsigned n_pairs = 0, n_links = 0;
    for (char *hyphen = strchr(copy, '-'); hyphen; hyphen = strchr(hyphen + 1, '-')) {
        *hyphen = '\0';
        uint32_t left = topology_find(topology, copy), right = topology_find(topology, hyphen + 1);
        *hyphen = '-';
        if (left == NO_NODE || right == NO_NODE)
            continue;
        n_pairs++;
        if (cables_between(topology, left, right)) {
            n_links++;
            *a = left;
            *b = right;
        }
    }
    free(copy);
    if (n_links > 1)
        return cw_fail(err, "'%.80s' can be read as several links; rename one of the nodes", text);
    if (n_pairs && !n_links)
        return cw_fail(err, "no cable joins the nodes of '%.80s'; name two neighbours", text);
    return n_links ||
           cw_fail(err, "'%.80s' is not two nodes of the topology; write a link as NODE-NODE",
                   text);
}
