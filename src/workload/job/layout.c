#include "workload/job/layout.h"

#include <stdlib.h>

#include "base/array.h"
#include "base/map.h"

static uint32_t server_size(const struct group_layout *layout, uint32_t server)
{
    return layout->first[server + 1] - layout->first[server];
}

static bool number_servers(struct group_layout *layout, const uint32_t *servers)
{
    struct map seen = { 0 };
    bool ok = true;
    for (uint32_t member = 0; ok && member < layout->n_members; member++) {
        const uint32_t *number = map_find(&seen, servers[member], 0);
        layout->server_of[member] = number ? *number : layout->n_servers++;
        if (!number && servers[member])
            ok = map_add(&seen, servers[member], 0, &layout->server_of[member]);
    }
    map_free(&seen, NULL);
    return ok;
}

static void sort_by_server(struct group_layout *layout)
{
    for (uint32_t member = 0; member < layout->n_members; member++)
        layout->place_of[member] = layout->first[layout->server_of[member] + 1]++;
    for (uint32_t server = 0; server < layout->n_servers; server++) {
        layout->widest = (uint32_t)cw_max(layout->widest, layout->first[server + 1]);
        layout->first[server + 1] += layout->first[server];
    }
    for (uint32_t member = 0; member < layout->n_members; member++) {
        layout->place_of[member] += layout->first[layout->server_of[member]];
        layout->by_server[layout->place_of[member]] = member;
    }
}

/*
 * Ring k enters an even server at its GPU k and leaves it at k - 1. It passes an odd one the other
 * way round, so that it stays on a rail between servers and each ring leaves by another NIC.
 */
uint32_t layout_ring_position(const struct group_layout *layout, uint32_t channel, uint32_t member)
{
    uint32_t server = layout->server_of[member], size = server_size(layout, server);
    uint32_t local = layout->place_of[member] - layout->first[server];
    uint32_t from_entry = (local + size - channel % layout->n_rings % size) % size;
    return layout->first[server] + (server % 2 ? size - 1 - from_entry : from_entry);
}

bool layout_of_group(struct group_layout *layout, const uint32_t *servers, uint32_t n_members)
{
    size_t n = n_members;
    *layout = (struct group_layout){ .n_members = n_members,
                                     .server_of = calloc(4 * n + 1, sizeof(uint32_t)) };
    if (!layout->server_of || !number_servers(layout, servers))
        return false;
    layout->place_of = layout->server_of + n;
    layout->by_server = layout->place_of + n;
    layout->first = layout->by_server + n;
    sort_by_server(layout);

    layout->n_rings = (uint32_t)cw_min(layout->widest, MAX_CHANNELS);
    layout->rings = array_aligned(layout->n_rings * n, sizeof *layout->rings);
    for (uint32_t ring = 0; layout->rings && ring < layout->n_rings; ring++)
        for (uint32_t member = 0; member < n_members; member++)
            layout->rings[ring * n + layout_ring_position(layout, ring, member)] = member;
    return layout->rings != NULL;
}

void group_layout_free(struct group_layout *layout)
{
    free(layout->server_of);
    free(layout->rings);
}

/* The binary tree over 0 to n - 1 with root 0 in which every odd number is a leaf. */
static struct tree_links binary_tree(uint32_t node, uint32_t n)
{
    struct tree_links links = { NO_MEMBER, { NO_MEMBER, NO_MEMBER, NO_MEMBER } };
    uint32_t bit = 1;
    while (bit < n && !(node & bit))
        bit *= 2;
    if (node) {
        uint32_t above = (node ^ bit) | 2 * bit;
        links.parent = above < n ? above : node ^ bit;
        if (bit > 1)
            links.children[0] = node - bit / 2;
    }
    for (bit /= 2; bit && node + bit >= n;)
        bit /= 2;
    if (bit)
        links.children[1] = node + bit;
    return links;
}

/* The second tree is the first mirrored or, for an odd count, shifted: its inner nodes differ. */
static uint32_t in_second_tree(uint32_t node, uint32_t n, uint32_t shift)
{
    return n % 2 ? (node + shift) % n : n - 1 - node;
}

/* A server's members form a chain. Pairs of channels take turns at which of them heads it. */
static uint32_t chain_member(const struct group_layout *layout, uint32_t channel, uint32_t server,
                             uint32_t depth)
{
    uint32_t local = (channel / 2 + depth) % server_size(layout, server);
    return layout->by_server[layout->first[server] + local];
}

static uint32_t head_of(const struct group_layout *layout, uint32_t channel, uint32_t node)
{
    if (node == NO_MEMBER)
        return NO_MEMBER;
    uint32_t server = channel % 2 ? in_second_tree(node, layout->n_servers, 1) : node;
    return chain_member(layout, channel, server, 0);
}

struct tree_links layout_tree(const struct group_layout *layout, uint32_t channel, uint32_t member)
{
    uint32_t server = layout->server_of[member], size = server_size(layout, server);
    uint32_t local = layout->place_of[member] - layout->first[server], n = layout->n_servers;
    uint32_t depth = (local + size - channel / 2 % size) % size;
    struct tree_links links = { NO_MEMBER, { NO_MEMBER, NO_MEMBER, NO_MEMBER } };
    if (depth) {
        links.parent = chain_member(layout, channel, server, depth - 1);
    } else {
        links = binary_tree(channel % 2 ? in_second_tree(server, n, n - 1) : server, n);
        links.parent = head_of(layout, channel, links.parent);
        for (int i = 0; i < 2; i++)
            links.children[i] = head_of(layout, channel, links.children[i]);
    }
    if (depth + 1 < size)
        links.children[2] = chain_member(layout, channel, server, depth + 1);
    return links;
}
