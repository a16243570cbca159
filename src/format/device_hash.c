#include "format/device_hash.h"

#include <ctype.h>
#include <string.h>
#include <sys/stat.h>

#include "format/fields.h"
#include "format/numbers.h"
#include "format/steering.h"
#include "format/write_csv.h"

#define BLANKS " \t"
#define SEED_KEY "net.ipv4.fib_multipath_hash_seed"
#define POLICY_KEY "net.ipv4.fib_multipath_hash_policy"

struct sysctls {
    int64_t seed, policy; /* -1 if absent */
    struct place policy_place;
    bool is_json, has_name;
};

/* Splits "key = value", as sysctl prints it, or "/proc/sys/key:value", as grep does. */
static char *split_sysctl(char *line, char **key)
{
    line += strspn(line, BLANKS "-");
    if (strncmp(line, "/proc/sys/", strlen("/proc/sys/")) == 0)
        line += strlen("/proc/sys/");
    char *end = line + strcspn(line, BLANKS "=:"), *value = end + strspn(end, BLANKS "=:");
    *end = '\0';
    for (char *at = line; *at; at++)
        *at = *at == '/' ? '.' : (char)tolower((unsigned char)*at);
    for (end = value + strcspn(value, "#;"); end > value && strchr(BLANKS, end[-1]);)
        end--;
    *end = '\0';
    *key = line;
    return value;
}

static bool read_sysctl(struct text *text, struct device_hash *hash, struct sysctls *found,
                        struct cw_error *err)
{
    char *key, *value = split_sysctl(text->line, &key);
    bool is_seed = strcmp(key, SEED_KEY) == 0;
    int64_t *number = is_seed ? &found->seed : &found->policy;
    if (strcmp(key, "kernel.hostname") == 0) {
        if (found->has_name && strncmp(hash->name, value, sizeof hash->name - 1) != 0)
            return fail_at(err, text->place,
                           "a second host's settings start here; give each host a file of its own");
        found->has_name = true;
        snprintf(hash->name, sizeof hash->name, "%s", value);
    }
    if (!is_seed && strcmp(key, POLICY_KEY) != 0)
        return true;
    if (!is_seed)
        found->policy_place = text->place;
    /* The kernel would take a leading 0 for octal. */
    return (read_plain_count(value, number) && *number <= UINT32_MAX &&
            (*value != '0' || !value[1])) ||
           fail_at(err, text->place,
                   "%s is '%.60s', which is no decimal number of 32 bits; give what `sysctl -a` "
                   "prints",
                   key, value);
}

static bool read_sysctls(const char *path, struct device_hash *hash, struct sysctls *found,
                         struct cw_error *err)
{
    struct text text;
    bool ok = text_open(&text, path, err), has_begun = false;
    while (ok && (ok = text_next_line(&text, err)) && !text.at_end) {
        char first = text.line[strspn(text.line, BLANKS)];
        if ((found->is_json = !has_begun && first == '{'))
            break;
        has_begun |= first != '\0' && !comment_of(text.line);
        ok = read_sysctl(&text, hash, found, err);
    }
    text_close(&text);
    return ok;
}

bool read_device_hash(const char *path, struct device_hash *hash, struct notes *warnings,
                      struct cw_error *err)
{
    struct sysctls found = { .seed = -1, .policy = -1 };
    struct place place = { .file = path };
    struct stat status;
    *hash = (struct device_hash){ .profile = "linux", .algorithm = "" };
    if (!read_sysctls(path, hash, &found, err))
        return false;
    if (found.is_json)
        return stat(path, &status) == 0 && S_ISREG(status.st_mode)
                   ? read_sonic_hash(path, hash, warnings, err)
                   : fail_at(err, place, "JSON cannot come from a pipe; save it to a file");
    if (found.seed < 0 && found.policy < 0)
        return fail_at(err, place,
                       "this is neither SONiC's config_db.json nor has it " POLICY_KEY
                       "; give what `sysctl -a` prints");
    if (found.seed <= 0)
        return fail_at(err, place,
                       "without a " SEED_KEY " other than 0, the kernel hashes with a secret; set "
                       "one, which takes Linux 6.11 or later");
    if (found.policy > 1)
        return fail_at(
            err, found.policy_place,
            "only the policies 0 and 1 are modelled; set 1, which hashes the five-tuple");
    if (found.policy < 1)
        notes_add(warnings, place,
                  POLICY_KEY " is 0, so source ports do not change a packet's path here");
    hash->seed = found.seed;
    snprintf(hash->fields, sizeof hash->fields, "sip dip%s",
             found.policy == 1 ? " proto sport dport" : "");
    return true;
}

void write_device_hashes(FILE *file, const struct device_hash *hashes, size_t count)
{
    struct csv_writer csv = { .file = file };
    fputs("switch,profile,algorithm,fields,seed,offset,format\n", file);
    for (const struct device_hash *hash = hashes; hash < hashes + count; hash++) {
        csv_put_text(&csv, hash->name);
        csv_put_text(&csv, hash->profile);
        csv_put_text(&csv, hash->algorithm);
        csv_put_text(&csv, hash->fields);
        csv_put_count(&csv, (uint64_t)hash->seed);
        csv_put_count(&csv, (uint64_t)hash->offset);
        csv_put_count(&csv, STEERING_FORMAT);
        csv_end_row(&csv);
    }
    csv_flush(&csv);
}
