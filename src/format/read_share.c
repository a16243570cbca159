#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "base/array.h"
#include "format/agent_files.h"
#include "format/probing.h"
#include "format/read_stored.h"
#include "format/recognize.h"
#include "format/steering.h"

enum {
    ID,
    SRC_IP,
    DST_IP,
    SPORT,
    DPORT,
    DSCP,
};

const struct column share_columns[] = {
    [ID] = { .name = "id" },
    [SRC_IP] = { .name = "src_ip" },
    [DST_IP] = { .name = "dst_ip" },
    [SPORT] = { .name = "sport" },
    [DPORT] = { .name = "dport" },
    [DSCP] = { .name = "dscp" },
    { 0 },
};

static bool read_endpoint(const struct table *table, size_t column, int64_t port,
                          struct endpoint *endpoint, struct cw_error *err)
{
    struct address address;
    size_t size;
    if (!parse_address(table_text(table, column), &address, &size, err))
        return table_fail_in(table, column, err);
    *endpoint = endpoint_at(address, size, (uint16_t)port);
    return true;
}

static bool read_row(struct table *table, const struct local_addresses *local, bool is_one_way,
                     struct share *share, struct cw_error *err)
{
    int64_t id = 0, sport = 0, dport = 0, dscp = 0;
    struct endpoint src = { 0 }, dst = { 0 };
    if (!table_count(table, ID, 0, INT32_MAX, &id, err) ||
        !table_count(table, SPORT, 1, UINT16_MAX, &sport, err) ||
        !table_count(table, DPORT, 1, UINT16_MAX, &dport, err) ||
        !table_count(table, DSCP, 0, 63, &dscp, err) ||
        !read_endpoint(table, SRC_IP, sport, &src, err) ||
        !read_endpoint(table, DST_IP, sport, &dst, err))
        return false;
    if (endpoint_is_v6(&src) != endpoint_is_v6(&dst))
        return fail_at(err, table->row.place, "one address is IPv4 and the other IPv6");
    bool is_sender = is_local(local, src), is_receiver = is_local(local, dst);
    if (is_sender && is_receiver)
        return fail_at(err, table->row.place,
                       "both ends of probe %" PRId64 " are this host, so it would cross no link; "
                       "plan on a topology that says which hosts share a server, as with "
                       "--set import.gpus_per_server=8, and without within_servers",
                       id);
    if (!is_sender && !is_receiver)
        return true;
    if (!ARRAY_RESERVE(share->items, share->capacity, share->count + 1))
        return fail_no_memory(err);
    share->items[share->count++] = (struct assignment){ .id = (uint32_t)id,
                                                        .is_sender = is_sender,
                                                        .is_one_way = is_one_way,
                                                        .dscp = (uint8_t)dscp,
                                                        .own = is_sender ? src : dst,
                                                        .peer = is_sender ? dst : src,
                                                        .dport = (uint16_t)dport };
    return true;
}

static bool read_outline(const char *folder, bool *is_one_way, int64_t *n_probes,
                         struct cw_error *err)
{
    struct stored_plan stored = { 0 };
    struct probe_config config = { 0 };
    bool ok = read_stored_plan(folder, &stored, err) &&
              settings_apply(&stored.probe_settings, NULL, probe_plan_params, &config, err);
    *is_one_way = config.measure != PROBE_ROUND_TRIP;
    *n_probes = stored.n_probes;
    stored_plan_free(&stored);
    return ok;
}

static int by_id(const void *a, const void *b)
{
    return compare_uint32(&((const struct assignment *)a)->id, &((const struct assignment *)b)->id);
}

static bool sort_share(struct share *share, struct place place, struct cw_error *err)
{
    if (!share->count)
        return fail_at(err, place,
                       "no probe has an address of this host; plan with --set addresses=FILE");
    qsort(share->items, share->count, sizeof *share->items, by_id);
    for (size_t i = 1; i < share->count; i++)
        if (share->items[i].id == share->items[i - 1].id)
            return fail_at(err, place, "two rows have id %" PRIu32 "; plan again",
                           share->items[i].id);
    return true;
}

bool read_share(const char *folder, const struct local_addresses *local, struct share *share,
                struct notes *warnings, struct cw_error *err)
{
    struct stored_path path = stored_path(folder, PROBES_FILE);
    struct place place = { .file = path.text };
    struct table table;
    enum input_form form;
    bool is_one_way;
    int64_t n_planned, n_rows = 0;
    if (!read_outline(folder, &is_one_way, &n_planned, err))
        return false;
    bool ok = open_input(&table, path.text, INPUT_PROBE_SHARE, &form, warnings, err);
    for (; ok && (ok = table_next(&table, err)) && table.row.count; n_rows++)
        ok = read_row(&table, local, is_one_way, share, err);
    table_close(&table);
    return ok &&
           (n_rows == n_planned || fail_at(err, place,
                                           "its rows number %" PRId64 ", but " PLAN_FILE
                                           " says %" PRId64 "; copy both files of one plan",
                                           n_rows, n_planned)) &&
           sort_share(share, place, err);
}
