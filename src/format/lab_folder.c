#include "format/lab_folder.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#include "base/array.h"
#include "base/strings.h"
#include "closwork/param.h"
#include "format/paths.h"
#include "format/read_json.h"
#include "format/read_stored.h"
#include "format/steering.h"
#include "format/topology/write.h"
#include "format/whole_file.h"
#include "format/write_csv.h"

#define PREFIX_START "closwork-"
#define PREFIX_DIGITS 12
#define TOPOLOGY_FILE "topology.csv"
#define ADDRESSES_FILE "addresses.csv"
#define HASHES_FILE "hashes.csv"
#define INTERFACES_FILE "interfaces.csv"

/* With links resolved as far as the path exists. The caller frees it. */
static char *resolved(const char *path)
{
    char *whole = realpath(path, NULL), *parent = NULL;
    size_t end = strlen(path);
    while (end && path[end - 1] == '/')
        end--;
    size_t start = end;
    while (start && path[start - 1] != '/')
        start--;
    char *above = whole || !start ? NULL : strndup(path, start);
    if (above && (parent = resolved(above)) &&
        asprintf(&whole, "%s/%.*s", parent[1] ? parent : "", (int)(end - start), path + start) < 0)
        whole = NULL;
    free(above);
    free(parent);
    return whole;
}

bool lab_prefix_of_folder(const char *folder, struct short_text *prefix, struct cw_error *err)
{
    char *absolute = path_beside(NULL, folder, err);
    if (!absolute)
        return false;
    char *path = resolved(absolute);
    free(absolute);
    if (!path)
        return fail_no_memory(err);
    uint64_t hash = 0;
    for (const char *at = path; *at; at++)
        hash = cw_mix64(hash + (unsigned char)*at);
    snprintf(prefix->text, sizeof prefix->text, PREFIX_START "%0*" PRIx64 "-", PREFIX_DIGITS,
             hash >> (64 - 4 * PREFIX_DIGITS));
    free(path);
    return true;
}

/* A shorter one would match the namespaces of others. */
static bool is_prefix(const char *text)
{
    size_t start = strlen(PREFIX_START);
    return text && strncmp(text, PREFIX_START, start) == 0 &&
           strspn(text + start, "0123456789abcdef") == PREFIX_DIGITS &&
           strcmp(text + start + PREFIX_DIGITS, "-") == 0;
}

int64_t lab_folder_inode(const char *folder)
{
    struct stat status;
    return stat(folder, &status) == 0 ? (int64_t)(status.st_ino & INT64_MAX) : 0;
}

static bool take_lab(const json_t *root, const char *path, struct lab *lab, struct cw_error *err)
{
    struct place place = { .file = path };
    const json_t *queue = json_object_get(root, "queue_bytes"), *mtu = json_object_get(root, "mtu");
    const char *prefix = json_string_value(json_object_get(root, "namespace_prefix"));
    const char *routing = json_string_value(json_object_get(root, "routing"));
    if (!is_prefix(prefix) || !routing || !is_listed(routing, LAB_ROUTINGS))
        return fail_at(err, place, "`closwork lab up` did not write this; move it");
    snprintf(lab->prefix.text, sizeof lab->prefix.text, "%s", prefix);
    lab->routing = is_listed(routing, "external") ? LAB_EXTERNAL : LAB_ECMP;
    lab->queue = queue && !json_is_null(queue) ? cw_max(count_of_json(queue), 0) : CW_AUTO;
    lab->mtu = mtu ? count_of_json(mtu) : DEFAULT_LAB_MTU;
    return ((lab->queue > 0 || lab->queue == CW_AUTO) && lab->mtu > 0 && lab->mtu <= UINT16_MAX) ||
           fail_at(err, place, "mtu and queue_bytes must be plain numbers of bytes, such as 9000");
}

bool read_lab_file(const char *folder, struct lab *lab, struct cw_error *err)
{
    struct stored_path path = stored_path(folder, LAB_FILE);
    json_t *root;
    if (!stored_file_exists(folder, LAB_FILE))
        return fail_at(err, (struct place){ .file = folder },
                       "this is no folder with a " LAB_FILE "; give that of `closwork lab up`");
    bool ok = read_json_file(path.text, &root, err) &&
              check_json_format(root, LAB_FORMAT, path.text, err) &&
              take_lab(root, path.text, lab, err);
    int64_t inode = count_of_json(json_object_get(root, "folder_inode"));
    json_decref(root);
    /* A copy has no claim on the original's namespaces and processes. */
    bool is_copy = inode > 0 && inode != lab_folder_inode(folder);
    return ok && (!is_copy || lab_prefix_of_folder(folder, &lab->prefix, err));
}

bool check_lab_folder(const char *folder, struct cw_error *err)
{
    const char *const names[] = { LAB_FILE,       LAB_SCENARIO, TOPOLOGY_FILE,
                                  ADDRESSES_FILE, HASHES_FILE,  INTERFACES_FILE };
    struct lab earlier;
    struct stat status;
    if (read_lab_file(folder, &earlier, err))
        return true;
    for (size_t i = 0; i < ARRAY_COUNT(names); i++)
        if (lstat(stored_path(folder, names[i]).text, &status) == 0)
            return fail_at(err, (struct place){ .file = folder },
                           "its %s is not of a lab, so it will not be replaced; choose another "
                           "folder",
                           names[i]);
    return true;
}

/* ---- Writing ---- */

static void fill_lab_file(FILE *file, const void *content)
{
    const struct lab *lab = content;
    fprintf(file,
            "{\n  \"format\": %d,\n  \"namespace_prefix\": \"%s\",\n  \"routing\": \"%s\",\n"
            "  \"mtu\": %d,\n  \"folder_inode\": %" PRId64 ",\n  \"queue_bytes\": %s\n}\n",
            LAB_FORMAT, lab->prefix.text, lab->routing == LAB_EXTERNAL ? "external" : "ecmp",
            (int)lab->mtu, lab->folder_inode,
            lab->queue == CW_AUTO ? "null" : format_decimal(lab->queue, 1).text);
}

static void fill_scenario(FILE *file, const void *content)
{
    (void)content;
    fputs("# Written by `closwork lab up`.\ntopology: " TOPOLOGY_FILE "\naddresses: " ADDRESSES_FILE
          "\nhash: linux\nhash.switches: " HASHES_FILE "\n",
          file);
}

static void fill_topology(FILE *file, const void *content)
{
    write_topology_csv(file, ((const struct lab *)content)->topology);
}

static void put_addresses(FILE *file, const struct lab *lab, bool are_given)
{
    struct csv_writer csv = { .file = file };
    fputs("host,address\n", file);
    for (uint32_t i = 0; i < lab->topology->n_hosts; i++) {
        uint32_t host = lab->topology->hosts[i];
        if (!lab->topology->nodes[host].n_ports)
            continue;
        csv_put_node(&csv, lab->topology, host);
        csv_put_text(
            &csv,
            format_ipv4(are_given ? lab_node_address(lab, host) : lab_default_address(i)).text);
        csv_end_row(&csv);
    }
    csv_flush(&csv);
}

static void fill_given_addresses(FILE *file, const void *content)
{
    put_addresses(file, content, true);
}

static void fill_default_addresses(FILE *file, const void *content)
{
    put_addresses(file, content, false);
}

static void fill_hashes(FILE *file, const void *content)
{
    const struct lab *lab = content;
    struct csv_writer csv = { .file = file };
    fputs("switch,profile,fields,seed,format\n", file);
    for (uint32_t node = 0; node < lab->topology->n_nodes; node++) {
        struct kernel_hash hash = lab_hash_of(lab->model, node);
        if (!lab->topology->nodes[node].n_ports)
            continue;
        csv_put_node(&csv, lab->topology, node);
        csv_put_text(&csv, "linux");
        csv_put_text(&csv, hash.reads_ports ? "sip dip proto sport dport" : "sip dip");
        csv_put_count(&csv, hash.seed);
        csv_put_count(&csv, STEERING_FORMAT);
        csv_end_row(&csv);
    }
    csv_flush(&csv);
}

static void fill_interfaces(FILE *file, const void *content)
{
    const struct lab *lab = content;
    const struct topology *topology = lab->topology;
    struct csv_writer csv = { .file = file };
    fputs("node,kind,namespace,node_address,interface,address,peer,peer_interface,peer_address\n",
          file);
    for (uint32_t port = 0; port < 2 * topology->n_links; port++) {
        uint32_t node = topology_owner(topology, port), far = topology_opposite(topology, port);
        csv_put_node(&csv, topology, node);
        csv_put_text(&csv, topology->nodes[node].is_switch ? "switch" : "host");
        csv_put_text(&csv, lab_namespace(lab, node).text);
        csv_put_text(&csv, format_ipv4(lab_node_address(lab, node)).text);
        csv_put_text(&csv, lab_interface(topology, port).text);
        csv_put_text(&csv, format_ipv4(lab_port_address(topology, port)).text);
        csv_put_node(&csv, topology, topology->ports[port].peer);
        csv_put_text(&csv, lab_interface(topology, far).text);
        csv_put_text(&csv, format_ipv4(lab_port_address(topology, far)).text);
        csv_end_row(&csv);
    }
    csv_flush(&csv);
}

bool write_lab_fabric(const char *folder, const struct lab *lab, bool has_addresses,
                      struct cw_error *err)
{
    return write_whole_file(stored_path(folder, LAB_FILE).text, fill_lab_file, lab, err) &&
           write_whole_file(stored_path(folder, TOPOLOGY_FILE).text, fill_topology, lab, err) &&
           write_whole_file(stored_path(folder, ADDRESSES_FILE).text,
                            has_addresses ? fill_given_addresses : fill_default_addresses, lab,
                            err) &&
           write_whole_file(stored_path(folder, HASHES_FILE).text, fill_hashes, lab, err) &&
           write_whole_file(stored_path(folder, LAB_SCENARIO).text, fill_scenario, lab, err);
}

bool write_lab_interfaces(const char *folder, const struct lab *lab, struct cw_error *err)
{
    return write_whole_file(stored_path(folder, INTERFACES_FILE).text, fill_interfaces, lab, err);
}

void write_lab_observations(FILE *file, const struct lab *lab, const struct traced_packet *packets,
                            uint32_t count)
{
    const struct topology *topology = lab->topology;
    struct csv_writer csv = { .file = file };
    fputs("switch,sip,dip,proto,sport,dport,in_port,out_port\n", file);
    for (const struct traced_packet *packet = packets; packet < packets + count; packet++) {
        for (uint32_t hop = 1; hop < packet->n_links; hop++) {
            const struct link_end *in = &topology->ports[packet->ports[hop - 1]];
            csv_put_node(&csv, topology, in->peer);
            csv_put_text(&csv, format_ipv4(lab_node_address(lab, packet->tuple.src)).text);
            csv_put_text(&csv, format_ipv4(lab_node_address(lab, packet->tuple.dst)).text);
            csv_put_count(&csv, UDP_PROTOCOL);
            csv_put_count(&csv, packet->tuple.sport);
            csv_put_count(&csv, packet->tuple.dport);
            csv_put_count(&csv, in->peer_port);
            csv_put_count(&csv, packet->ports[hop] - topology->nodes[in->peer].first_port);
            csv_end_row(&csv);
        }
    }
    csv_flush(&csv);
}
