/* A small file of every kind, saved as people save them, gives the clean file's result. */
#include <stdio.h>
#include <string.h>

#include "base/array.h"
#include "support/program.h"

#define FABRIC " --topology links.csv"

/* What a file's syntax allows. */
enum trait {
    ANY = 1 << 0,
    CSV = 1 << 1,
    WORDS = 1 << 2, /* parted by blanks */
    YAML = 1 << 3,
    CASELESS = 1 << 4, /* it holds no names, so even its values may be in capitals */
    SIZES = 1 << 5,    /* 2000000 is a number of bytes */
};

/* The files are in kinds/. A command reads the copy named `file`. */
static const struct kind {
    const char *name, *command;
    unsigned traits;
    int status;
} kinds[] = {
    { "links.csv", "topo file --write csv", CSV, 0 },
    { "links.yaml", "topo file --write csv", YAML, 0 },
    { "links.ns3.txt", "topo file --write csv", WORDS | CASELESS, 0 },
    { "links.simai.txt", "topo file --write yaml", WORDS | CASELESS, 0 },
    { "links.topo", "topo file --write csv", WORDS | CASELESS, 0 },
    { "links.dot", "topo file --write csv", WORDS, 0 },
    { "links.clab.yml", "topo file --write csv", YAML, 0 },
    { "links.ibnetdiscover.txt", "topo file --write csv", 0, 0 },
    { "links.slurm.conf", "topo file --write csv", WORDS, 0 },
    { "flows.csv", "run --flows file --json" FABRIC, CSV | SIZES, 0 },
    { "flows.ns3.txt", "run --flows file --json --topology links.ns3.txt", WORDS | SIZES, 0 },
    { "flows.cm", "run --flows file --json --topology links.ns3.txt", WORDS | CASELESS | SIZES, 0 },
    { "sizes.csv", "traffic poisson:sizes=file,duration=2ms" FABRIC, CSV | SIZES, 0 },
    { "sizes.txt", "traffic poisson:sizes=file,duration=2ms" FABRIC, WORDS | SIZES, 0 },
    { "scenario.yaml", "run file --json", YAML | CASELESS | SIZES, 0 },
    { "config.txt", "run file --json", WORDS, 0 },
    { "sweep.yaml", "sweep file --dry-run", YAML, 0 },
    { "ports.csv", "run --flows flows.csv --ports file --json" FABRIC, CSV, 0 },
    { "addresses.csv", "path gpu0 gpu2 --set addresses=file --json" FABRIC, CSV, 0 },
    { "rules.csv", "path gpu0 gpu2 --set hash.switches=file --json" FABRIC, CSV, 0 },
    { "seen.csv", "hash calibrate file --set addresses=addresses.csv --json" FABRIC, CSV, 1 },
    { "sysctls.txt", "hash import file", WORDS, 0 },
    { "config_db.json", "hash import file", WORDS, 0 },
    { "jobs.csv", "aggregate --jobs file --json" FABRIC, CSV, 0 },
    { "jobs.yaml", "aggregate --jobs file --json" FABRIC, YAML | SIZES, 0 },
    { "adders.csv", "aggregate --jobs jobs.yaml --switches file --json" FABRIC, CSV | SIZES, 0 },
    { "trees.json", "aggregate --jobs jobs.yaml --keep file --json" FABRIC, 0, 0 },
    { "tenants.yaml", "run --set tenants=file --json" FABRIC, YAML, 0 },
    { "netplan.yaml", "netplan dot file", YAML, 0 },
    { "results.csv", "probe locate plan file --json", CSV, 1 },
    { "workload.goal", "workload file --json", WORDS | SIZES, 0 },
    { "workload.simai.txt", "workload file --json", WORDS | CASELESS | SIZES, 0 },
    { "nccl.log", "collective all-reduce --topology star:hosts=2 --compare file --json",
      WORDS | CASELESS, 0 },
};

#define N_ROUNDS 3

/* Filters for the shell. Those of one round go together, in this order. */
static const struct change {
    int round;
    unsigned needs;
    const char *filter;
} changes[] = {
    /* A spreadsheet on Windows, in much of Europe. */
    { 0, CSV, "sed -E 's/,/;/g; s/(^|;)([0-9]+)[.]([0-9]+)(;|$)/\\1\\2,\\3\\4/g'" },
    { 0, CSV, "sed '1i Exported from the inventory'" },
    { 0, SIZES, "sed s/2000000/2e6/" },
    { 0, ANY, "sed 's/$/\\r/; 1s/^/\\xef\\xbb\\xbf/'" },
    /* Typed, then redirected by PowerShell. */
    { 1, CSV,
      "awk -F, '{ for (i = NF; i; i--) printf \"%s%s\", $i, (i > 1 ? \"\\t\" : \"\\n\") }'" },
    { 1, WORDS, "tr ' ' '\\t'" },
    { 1, YAML, "sed 's/: /:\\t/'" },
    { 1, ANY, "sed 's/$/  /; G'" },
    { 1, ANY, "iconv -f UTF-8 -t UTF-16" },
    /* Annotated, in capitals, and without the last line's end. */
    { 2, CASELESS, "tr a-z A-Z" },
    { 2, CSV, "sed '1s/.*/\\U&/'" },
    { 2, YAML, "sed -E 's/^[a-z_]+:/\\U&/'" },
    { 2, SIZES, "sed -E 's/2000000[bB]?/2 MB/'" },
    { 2, ANY, "sed -e '1i # A remark' -e '$i # And another'" },
    { 2, ANY, "head -c -1" },
};

static bool applies(const struct change *change, const struct kind *kind)
{
    return change->needs & (kind->traits | ANY);
}

static struct outcome read_through(const struct kind *kind, const char *filters)
{
    return shell("{ (%s) <%s >file && closwork %s; }", filters, kind->name, kind->command);
}

static bool gives(const struct kind *kind, const char *filters, const struct outcome *clean)
{
    struct outcome outcome = read_through(kind, filters);
    if (outcome.status == clean->status && strcmp(outcome.out, clean->out) == 0)
        return true;
    print_error("%s reads differently after `%s`: %s\n", kind->name, filters, outcome.err);
    return false;
}

static bool survives_round(const struct kind *kind, int round, const struct outcome *clean)
{
    char filters[1024] = "cat";
    for (size_t i = 0, used = strlen(filters); i < ARRAY_COUNT(changes); i++)
        if (changes[i].round == round && applies(&changes[i], kind))
            used +=
                (size_t)snprintf(filters + used, sizeof filters - used, " | %s", changes[i].filter);
    if (gives(kind, filters, clean))
        return true;
    for (size_t i = 0; i < ARRAY_COUNT(changes); i++) /* to name the culprit */
        if (changes[i].round == round && applies(&changes[i], kind))
            gives(kind, changes[i].filter, clean);
    return false;
}

static int copy_kinds(void **state)
{
    (void)state;
    return shell("cp '" SOURCE_DIR
                 "'/tests/format/kinds/* . && closwork probe plan --out plan" FABRIC)
        .status;
}

TEST(every_kind_survives_every_change)
{
    size_t n_failed = 0;
    for (size_t i = 0; i < ARRAY_COUNT(kinds); i++) {
        struct outcome clean = read_through(&kinds[i], "cat");
        if (clean.status != kinds[i].status || strlen(clean.out) < 50)
            fail_msg("%s gave %d: %s", kinds[i].name, clean.status, clean.err);
        for (int round = 0; round < N_ROUNDS; round++)
            n_failed += !survives_round(&kinds[i], round, &clean);
    }
    assert_int_equal(n_failed, 0);
}

TEST(a_column_with_an_unclear_unit_is_not_dropped_in_silence)
{
    temp_file("file", "ps,workers,Size Mb\ngpu0,gpu1,5\n");
    assert_exits("closwork aggregate --jobs file" FABRIC, 0, "the column 'Size Mb' is ignored");
}

TEST(curly_quotes_stay_inside_straight_ones)
{
    temp_file("file", "name,ps,workers\n\"the “big” one\",gpu0,gpu1\n");
    assert_runs("closwork aggregate --jobs file --json" FABRIC
                " >stored && grep 'the “big” one' stored");
    assert_runs("closwork aggregate --jobs file --keep stored" FABRIC);
}

TEST(a_failed_formula_is_neither_a_comment_nor_a_name)
{
    static const char *const errors[] = { "#N/A", "#REF!", "#DIV/0!", "#NAME?", "#NV", "#¡VALOR!" };
    for (size_t i = 0; i < ARRAY_COUNT(errors); i++)
        for (const char *separator = ",;\t"; *separator; separator++) {
            assert_int_equal(shell("{ echo 'a b rate delay a_kind b_kind'; "
                                   "echo 'h1 s 100G 1us host switch'; "
                                   "echo '%s s 100G 1us host switch'; } | tr ' ' '%c' >file",
                                   errors[i], *separator)
                                 .status,
                             0);
            struct outcome outcome = shell("closwork topo file");
            assert_int_equal(outcome.status, 2);
            assert_contains(outcome.err, "file:3: a: ");
            assert_contains(outcome.err, errors[i]);
        }
    temp_file("file", "a,b,rate,delay,a_kind,b_kind\nh1,#N/A,100G,1us,host,switch\n");
    assert_exits("closwork topo file", 2, "file:2: b: '#N/A' is a spreadsheet's error");

    temp_file("file", "src dst bytes start_ns\n0 1 1000 0\n#N/A 1 1000 0\n");
    assert_exits("closwork run --flows file", 2, "file:3: src: '#N/A'");
    temp_file("file", "src dst bytes start_ns class\n0 1 1000 0 #REF!\n");
    assert_exits("closwork run --flows file", 2, "file:2: class: '#REF!'");
    temp_file("file", "src,dst,bytes,start_ns\n0,1,1000,0\n#WERT! , 1 , 1000 , 0\n");
    assert_exits("closwork run --flows file", 2, "file:3: src: '#WERT!'");

    temp_file("file", "graph { h [kind=host]; \"#N/A\" [kind=switch]; h -- \"#N/A\" }\n");
    assert_runs("closwork topo file --write csv >named.csv && "
                "closwork topo named.csv --write dot | grep '\"#N/A\"'");

    temp_file("file", "rack,src,dst,bytes,start_ns\n#TODO! more\n#N/A,0,1,1000,0\n#A,0,1,1000,0\n"
                      "r2,1,0,1000,0\n");
    assert_runs("closwork run --topology star:hosts=2 --flows file --out two && "
                "[ $(wc -l <two/flows.csv) = 3 ]");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_kind_survives_every_change),
        cmocka_unit_test(a_column_with_an_unclear_unit_is_not_dropped_in_silence),
        cmocka_unit_test(curly_quotes_stay_inside_straight_ones),
        cmocka_unit_test(a_failed_formula_is_neither_a_comment_nor_a_name),
    };
    return cmocka_run_group_tests(tests, copy_kinds, NULL);
}
