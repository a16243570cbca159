/* Hands a topology file to the reader of its format. */
#include "base/param.h"
#include "format/htsim.h"
#include "format/input.h"
#include "format/recognize.h"
#include "format/topology/readers.h"

static bool read_yaml_tree(const struct tree_node *root, struct draft *draft, struct cw_error *err)
{
    const struct tree_entry *lab = tree_find(root, "topology");
    if (!lab)
        return read_yaml_topology(root, draft->import, err);
    if (!tree_find(lab->value, "nodes"))
        return fail_at(err, draft->import->file,
                       "this looks like a scenario, not a topology; give it with --scenario. "
                       "A containerlab file has 'nodes:' under 'topology:'");
    return read_containerlab(lab->value, draft, err) && draft_build(draft, err);
}

static bool read_yaml(struct text *text, struct draft *draft, struct cw_error *err)
{
    struct yaml_tree tree;
    bool ok =
        yaml_tree_read(&tree, text, TOPOLOGY_FORMAT, err) && read_yaml_tree(tree.root, draft, err);
    yaml_tree_free(&tree);
    return ok;
}

static bool read_form(struct table *table, enum input_form form, struct draft *draft,
                      struct cw_error *err)
{
    switch (form) {
    case FORM_CSV:
        return read_csv_topology(table, draft->import, err);
    case FORM_NS3:
        return read_ns3_topology(table, draft->import, err);
    case FORM_HTSIM:
        return read_htsim_topology(table, draft->import->topology, err);
    case FORM_DOT:
        return read_dot(&table->text, draft, err) && draft_build(draft, err);
    case FORM_IBNETDISCOVER:
        return read_ibnetdiscover(&table->text, draft, err) && draft_build(draft, err);
    case FORM_SLURM:
        return read_slurm(&table->text, draft, err) && draft_build(draft, err);
    default:
        return read_yaml(&table->text, draft, err);
    }
}

bool import_topology(const char *path, const struct import_config *config,
                     struct topology *topology, struct notes *warnings, struct cw_error *err)
{
    *topology = (struct topology){ 0 };
    struct import import = import_start(config, topology, path, warnings);
    struct draft draft = { .import = &import };
    struct table table;
    enum input_form form;
    bool ok = open_input(&table, path, INPUT_TOPOLOGY, &form, warnings, err) &&
              read_form(&table, form, &draft, err);
    draft_free(&draft);
    table_close(&table);
    if (!ok)
        return false;
    if (!topology->n_links)
        return fail_at(err, import.file, "the topology has no links");
    if (!import_servers(&import, err) || !topology_finish(topology, err))
        return fail_within(err, import.file, NULL);
    import_tell_unused(&import);
    return true;
}

bool read_topology(const char *path, struct topology *topology, struct notes *warnings,
                   struct cw_error *err)
{
    struct import_config config;
    *topology = (struct topology){ 0 };
    return params_reset(import_params, &config, err) &&
           import_topology(path, &config, topology, warnings, err);
}
