#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "cli/options.h"
#include "cli/terminal.h"
#include "format/device_hash.h"
#include "format/write_json.h"
#include "report/steering.h"
#include "run/hashing.h"

#define DEFAULT_PAIRS 256

static const struct cli_option option_pairs = { "--pairs", "N",
                                                "host pairs to sample (default 256)", false };

static enum status run_check(const struct invocation *call, struct cw_error *err)
{
    struct inputs inputs = { 0 };
    struct notes warnings = { 0 };
    struct polarisation found = { 0 };
    int64_t n_pairs = DEFAULT_PAIRS;
    bool ok = option_count(call, &option_pairs, "1", "65536", &n_pairs, err) &&
              load_fabric(call, &inputs, &warnings, err);
    print_warnings(&warnings);
    ok = ok && check_polarisation(&inputs.routes, sim_hashing(&inputs.sim), (uint32_t)n_pairs,
                                  &found, err);
    if (ok && option_value(call, &option_json))
        print_json(call->out, json_of_polarisation(&inputs.topology, &found));
    else if (ok)
        report_polarisation(call->out, &inputs.topology, &found);
    free(found.unreached);
    inputs_free(&inputs);
    notes_free(&warnings);
    return !ok ? STATUS_REFUSED : found.n_polarised ? STATUS_INCOMPLETE : STATUS_DONE;
}

static bool print_calibration(const struct invocation *call, const struct hash_model *model,
                              const struct calibration *calibration, struct cw_error *err)
{
    if (!calibration->count)
        return cw_fail(err, "no row shows a switch that has a choice of next hops; observe traffic "
                            "that leaves its rack");
    if (option_value(call, &option_json)) {
        print_json(call->out, json_of_calibration(model, calibration));
        return true;
    }
    if (!write_hash_rules(call->out->file, model, calibration, err))
        return false;
    struct page messages = begin_messages(call->out, false);
    report_calibration(&messages, model, calibration);
    return true;
}

static enum status run_calibrate(const struct invocation *call, struct cw_error *err)
{
    struct inputs inputs = { 0 };
    struct notes warnings = { 0 };
    const struct hash_model *model = &inputs.hash_model;
    struct observations observations = { 0 };
    struct calibration calibration = { 0 };
    bool ok = load_fabric(call, &inputs, &warnings, err) && inputs_need_hash_model(&inputs, err);
    bool all_accepted = true;
    for (size_t i = 0; ok && i < call->n_operands; i++)
        ok = read_observations(call->operands[i], model, &observations, &warnings, err);
    print_warnings(&warnings);
    ok = ok && (observations.count || cw_fail(err, "the files hold no observation")) &&
         calibrate(model, &observations, inputs.sim.hash.seed, &calibration, err) &&
         print_calibration(call, model, &calibration, err);
    for (size_t i = 0; i < calibration.count; i++)
        all_accepted &= is_accepted(&calibration.groups[i]);
    free(observations.items);
    calibration_free(&calibration);
    inputs_free(&inputs);
    notes_free(&warnings);
    return !ok ? STATUS_REFUSED : all_accepted ? STATUS_DONE : STATUS_INCOMPLETE;
}

/* The operand is FILE or NAME=FILE. `hashes[count]` is to be filled. */
static bool import_one(const char *operand, struct device_hash *hashes, size_t count,
                       struct notes *warnings, struct cw_error *err)
{
    const char *equals = access(operand, F_OK) == 0 ? NULL : strchr(operand, '=');
    struct place place = { .file = equals ? equals + 1 : operand };
    struct device_hash *hash = &hashes[count];
    if (!read_device_hash(place.file, hash, warnings, err))
        return false;
    if (equals)
        snprintf(hash->name, sizeof hash->name, "%.*s", (int)(equals - operand), operand);
    for (size_t i = 0; i < count; i++)
        if (strcmp(hashes[i].name, hash->name) == 0)
            return fail_at(err, place, "an earlier file is of %.60s too; give this as NAME=FILE",
                           hash->name);
    return *hash->name || fail_at(err, place, "it names no device; give it as NAME=FILE");
}

static enum status run_import(const struct invocation *call, struct cw_error *err)
{
    struct device_hash *hashes = calloc(call->n_operands, sizeof *hashes);
    struct notes warnings = { 0 };
    if (!hashes) {
        fail_no_memory(err);
        return STATUS_REFUSED;
    }
    bool ok = true;
    for (size_t i = 0; ok && i < call->n_operands; i++)
        ok = import_one(call->operands[i], hashes, i, &warnings, err);
    if (ok) {
        print_warnings(&warnings);
        write_device_hashes(call->out->file, hashes, call->n_operands);
    }
    notes_free(&warnings);
    free(hashes);
    return ok ? STATUS_DONE : STATUS_REFUSED;
}

#define CHECK_EXAMPLE "closwork hash check --topology fat-tree:k=8 --set hash=asic"
#define CALIBRATE_EXAMPLE                                                                          \
    "closwork hash calibrate seen.csv --topology links.csv --set addresses=hosts.csv > rules.csv"
#define IMPORT_EXAMPLE "closwork hash import leaf1=sysctls.txt config_db.json > rules.csv"

static const struct command action_check = {
    .name = "hash check",
    .operands = SCENARIO_OPERAND,
    .summary = "find polarisation",
    .description = "Compares the paths that source ports reach with those that exist. The exit "
                   "status is 1 if the hash is polarised.",
    .examples = CHECK_EXAMPLE
    "\ncloswork hash check --topology fat-tree:k=8 --set hash.switches=rules.csv --json",
    .options = OPTIONS(FABRIC_OPTIONS, &option_pairs, &option_json),
    .run = run_check,
};

static const struct command action_calibrate = {
    .name = "hash calibrate",
    .operands = "FILE...",
    .summary = "learn how real switches hash, from observed packets",
    .description =
        "Learns how real switches hash, from CSV rows of "
        "switch,sip,dip,proto,sport,dport,in_port,out_port: about 400 for each group of next hops. "
        "It tests each rule on a quarter of the rows. The rules are printed as a file for the "
        "setting hash.switches, and the findings go to standard error. The exit status is 1 if a "
        "group fails.",
    .examples = CALIBRATE_EXAMPLE,
    .options = OPTIONS(FABRIC_OPTIONS, &option_json),
    .run = run_calibrate,
};

static const struct command action_import = {
    .name = "hash import",
    .operands = "[NAME=]FILE...",
    .summary = "read how they hash from their own settings",
    .description = "Prints a file for the setting hash.switches, from the devices' own settings: "
                   "what `sysctl -a` prints on Linux, or SONiC's config_db.json. NAME is the "
                   "device's in the topology.",
    .examples = IMPORT_EXAMPLE,
    .options = NO_OPTIONS,
    .run = run_import,
};

const struct command command_hash = {
    .name = "hash",
    .summary = "check ECMP hashes for polarisation, calibrate or import them",
    .description = "Works with the hashes by which switches choose among equal paths.",
    .examples = CHECK_EXAMPLE "\n" CALIBRATE_EXAMPLE "\n" IMPORT_EXAMPLE,
    .actions = ACTIONS(&action_check, &action_calibrate, &action_import),
};
