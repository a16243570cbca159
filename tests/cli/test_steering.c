/* `closwork path`, `hash` and `steer`, against what simulated packets do. */
#include "base/array.h"
#include "support/program.h"

#define FULL "--topology leaf-spine:leaves=4,spines=4,hosts=4 "
#define TREE "--topology fat-tree:k=4 "
#define PERMUTATION "--traffic permutation:size=100KB "
/* The links that carried more than replies, as "from to port". */
#define DATA_LINKS "awk -F, 'NR > 1 && $6 > 10000 { print $2, $4, $3 }' out/links.csv | sort"

static void write_fabric_files(void)
{
    temp_file("tiers.csv", "switch,profile,algorithm,seed,offset,fields,members\n"
                           "tier:1,asic,,0,0\n"
                           "tier:2,asic,crc32,10,10,sip dip sport in_port\n"
                           "16,linux,,7,,,3 3 2\n");
    assert_runs("{ echo host,address; for i in $(seq 0 15); do echo $i,10.0.$i.2; done; } >v4.csv\n"
                "sed 's/10.0.\\(.*\\).2/fd00::\\1/' v4.csv >v6.csv");
}

TEST(packets_take_the_path_that_is_printed)
{
    static const char *const settings[] = {
        TREE "--seed 3",
        TREE "--set hash=linux --set addresses=v4.csv",
        TREE "--set hash=asic --set hash.select=threshold --set addresses=v6.csv",
        TREE "--set hash.switches=tiers.csv",
        "--topology leaf-spine:leaves=4,spines=3,hosts=4,cables=2 --set hash=asic",
        "--topology dual-homed --set hash=asic --set hash.algorithm=crc32c",
    };
    write_fabric_files();
    for (size_t i = 0; i < ARRAY_COUNT(settings); i++) {
        struct outcome outcome = shell(
            "set -e; echo src,dst,bytes,start_ns,sport >flows.csv; : >said\n"
            "for i in 0 1 2 3; do echo $i,$((15 - i)),20000,0,$((50000 + 777 * i)) >>flows.csv\n"
            "  closwork path $i $((15 - i)) --sport $((50000 + 777 * i)) %s >>said; done\n"
            "awk '$2 ~ /^[0-9]+$/ && NF == 5 { print $1, $3, $2 }' said | sort -u >printed\n"
            "closwork run --flows flows.csv %s --out out >/dev/null\n"
            "test -s printed; " DATA_LINKS " | diff - printed",
            settings[i], settings[i]);
        assert_string_equal(outcome.out, "");
        assert_int_equal(outcome.status, 0);
    }
}

TEST(a_wanted_path_gets_its_port)
{
    write_fabric_files();
    assert_runs("closwork path 10.0.0.2 15 --via 34 " TREE "--set addresses=v4.csv --json >p.json");
    struct outcome outcome = shell("closwork path 0 15 --sport %.0f " TREE "--set addresses=v4.csv",
                                   json_figure("p.json", "paths.0.sport"));
    assert_contains(outcome.out, "\n  34 ");
    assert_int_equal(json_figure("p.json", "shortest_paths"), 4);
    assert_exits("closwork path 0 15 --via 32,35 " TREE, 1, "");
    assert_exits("closwork path 0 15 --via 32 --via 35 " TREE, 2, "list the nodes with commas");
    assert_runs("sed '1s/\\(algorithm\\|seed\\|offset\\|fields\\)/hash.&/g' tiers.csv >keys.csv && "
                "for f in tiers keys; do "
                "closwork path 0 15 " TREE
                " --set hash.switches=$f.csv >$f.out; done && cmp tiers.out keys.out");
    assert_exits("closwork path 0", 2, "needs SRC DST");
    assert_exits("closwork path 0 128", 2, "is a switch");
    assert_exits("closwork path 0 10.1.1.1", 2, "addresses=FILE");
}

TEST(equal_chips_polarise_and_offsets_cure_them)
{
    assert_exits("closwork hash check " TREE "--pairs 64 --set hash=asic --json >h.json", 1, "");
    assert_int_equal(json_figure("h.json", "worst_pair.paths_reached"), 2);
    assert_int_equal(json_figure("h.json", "unused_links.0.port") >= 2, 1);
    temp_file("offset.csv", "switch,profile,offset\ntier:2,asic,10\n");
    assert_runs("closwork hash check " TREE "--set hash=asic --set hash.switches=offset.csv");
    assert_exits("closwork hash chek", 2, "did you mean 'check'");
}

TEST(steered_permutations_share_no_link_in_simulation)
{
    for (int seed = 1; seed <= 4; seed++) {
        struct outcome outcome = shell("set -e; all='%s" PERMUTATION "--seed %d --set hash=%s'\n"
                                       "closwork steer $all >ports.csv; closwork run $all --ports "
                                       "ports.csv --out out >/dev/null\n"
                                       "closwork run $all --out plain >/dev/null\n"
                                       "for run in out plain; do awk -F, 'NR > 1 && $6 > 200000' "
                                       "$run/links.csv | grep -q . &&\n"
                                       "  echo $run; done; closwork run out/scenario.yaml --ports "
                                       "auto --out again >/dev/null\n"
                                       "cmp out/flows.csv again/flows.csv",
                                       seed == 4 ? TREE : FULL, seed,
                                       seed == 2   ? "asic"
                                       : seed == 3 ? "linux"
                                                   : "ideal");
        assert_int_equal(outcome.status, 0);
        assert_string_equal(outcome.out, "plain\n");
        assert_contains(outcome.err, "not calibrated");
    }
}

/* Each rank sends 2 (n - 1) / n of the buffer, and one ACK for each packet that it receives. */
TEST(a_steered_ring_takes_its_analytic_time)
{
    double analytic_ns = 2 * 7.0 / 8 * 16e6 / 4000 * (4082 + 86) * 0.08;
    const char *run = "closwork run --topology leaf-spine:leaves=2,spines=4,hosts=4 --threads 1 "
                      "--traffic all-reduce:size=16MB,algo=ring,placement=spread "
                      "--set packet.payload=4000B --set nccl.qps=2 --set nccl.chunk=200KB --json";
    assert_int_equal(shell("%s --ports auto >steered.json && %s >plain.json", run, run).status, 0);
    assert_near(json_figure("steered.json", "jobs.0.iteration_ns"), analytic_ns, 0.03);
    assert_true(json_figure("plain.json", "jobs.0.iteration_ns") > 1.2 * analytic_ns);
}

TEST(the_ports_of_jobs_and_rounds_go_through_the_file)
{
    temp_file("jobs.yaml", "topology: leaf-spine:leaves=4,spines=4,hosts=4\nports: auto\n"
                           "jobs: all-to-all:size=400KB,ranks=8,placement=spread; "
                           "send-receive:size=100KB,ranks=8,unmanaged=on\n");
    temp_file("rounds.yaml", "traffic: rounds:size=10KB,pairs=8\nports: auto\n");
    assert_runs("set -e; for s in rounds jobs; do closwork steer $s.yaml >$s.csv\n"
                "  closwork run $s.yaml --json >a; closwork run $s.yaml --ports $s.csv --json >b\n"
                "  closwork run $s.yaml --ports none --json >c\n"
                "  for r in a b c; do grep -v '\"ports\"' $r | grep _ns -A5 >$r.times; done\n"
                "  cmp a.times b.times; if cmp a.times c.times; then false; fi; done");
    assert_string_equal(shell("wc -l <jobs.csv; wc -l <rounds.csv").out, "57\n9\n");
}

TEST(ports_for_another_hash_get_a_warning)
{
    temp_file("ring.yaml", "topology: leaf-spine:leaves=4,spines=4,hosts=4\n"
                           "jobs: all-gather:size=100KB,placement=spread\n");
    assert_runs("closwork steer ring.yaml >ring.csv && cut -d, -f1-5 ring.csv >bare.csv");
    assert_string_equal(shell("closwork run ring.yaml --ports ring.csv").err, "");
    assert_string_equal(shell("closwork run ring.yaml --ports bare.csv --seed 2").err, "");
    assert_exits("closwork run ring.yaml --ports ring.csv --seed 2", 0, "will not take the path");
    assert_exits("closwork sweep ring.yaml --ports ring.csv --dry-run", 0, "one seed at most");
    assert_exits("closwork collective all-gather:placement=spread -e 1K --ports ring.csv " FULL, 0,
                 "one seed at most");
}

/* The paths that one plan gives under a hidden hash serve as observations. */
TEST(calibrated_rules_steer_the_hidden_fabric)
{
    assert_runs(
        "set -e; fabric='--topology leaf-spine:leaves=2,spines=4,hosts=4'\n"
        "hidden='--set hash=asic --set hash.algorithm=crc32c --set hash.offset=5'\n"
        "{ echo src,dst,bytes,start_ns,qp,dport; for i in $(seq 1 1200); do\n"
        "  echo $((i % 8)),$(((i % 8 < 4) * 4 + i / 8 % 4)),$i,0,$i,$((4096 + i)); done; } "
        ">many.csv\n"
        "closwork steer $fabric $hidden --flows many.csv | tr -d '\"' | awk -F, 'NR == 1 {\n"
        "  print \"switch,sip,dip,sport,dport,next_hop\"; next } { split($8, hop, \" > \")\n"
        "  print hop[2] \",11.0.\" $1 \".1,11.0.\" $2 \".1,\" $5 \",\" 4096 + $3 \",\" hop[3] }' "
        ">seen.csv\n"
        "closwork hash calibrate seen.csv $fabric >rules.csv\n"
        "closwork steer $fabric --set hash.switches=rules.csv " PERMUTATION "--json >s.json\n"
        "closwork steer $fabric --set hash.switches=rules.csv " PERMUTATION ">ports.csv\n"
        "closwork run $fabric $hidden " PERMUTATION "--ports ports.csv --out out\n"
        "test -z \"$(awk -F, 'NR > 1 && $6 > 200000' out/links.csv)\"\n"
        "head -n 20 seen.csv >few.csv");
    assert_int_equal(json_figure("s.json", "busiest_switch_link.most_connections"), 1);
    assert_contains(shell("cat rules.csv").out, "8,asic,crc32c,");
    assert_contains(shell("cat ports.csv").out, ",calibrated,");
    assert_exits("closwork hash calibrate few.csv --topology leaf-spine:leaves=2,spines=4,hosts=4",
                 1, "a test needs 128 keys");
}

TEST(bad_files_are_refused_by_line)
{
    static const char *const cases[][3] = {
        { "--ports f", "src,dst,sport\n0,1,70000\n", "f:2: sport: 70000 is out of range" },
        { "--ports f", "src,dst,sport\n0,1,5\n0,1,6\n", "f:3: an earlier row" },
        { "--ports f", "src,dst,sport,flow\n0,1,5,999\n", "no row names a connection" },
        { "--ports f", "src,dst,sport,format\n0,1,5,2\n", "format 2" },
        { "--set addresses=f", "host,address\n0,10.0.0.1\n", "host 1 has no address" },
        { "--set addresses=f", "host,address\n0,10.0.0.1\n1,10.0.0.1\n", "f:3: 10.0.0.1 is the" },
        { "--set addresses=f", "host,address\n0,10.0.0\n", "not an IP address" },
        { "--set hash.switches=f", "switch,profile\n16,asik\n", "f:2: profile" },
        { "--set hash.switches=f", "switch,profile\ntier:3,asic\n", "no 'tier:3'" },
        { "--set hash.switches=f", "switch,profile,members\n16,asic,4 5\n", "no group" },
        { "--set hash.switches=f", "switch,profile,members\n16,asic,9\n", "from 0 to 7" },
        { "--set hash.switches=f", "switch,profile\n16,linear\n", "calibrate again" },
        { "--set hash.switches=f", "switch,profile,offset\n16,linux,3\n", "has no offset" },
        { "--set hash.algorithm=crc32", "", "only the asic profile" },
    };
    for (size_t i = 0; i < ARRAY_COUNT(cases); i++) {
        temp_file("f", cases[i][1]);
        struct outcome outcome = shell("closwork run " FULL PERMUTATION "%s", cases[i][0]);
        assert_contains(outcome.err, cases[i][2]);
        assert_int_equal(outcome.status, 2);
    }
    temp_file("f", "switch,sip,dip,sport,out_port\n16,11.0.0.1,11.0.9.1,5,1\n");
    assert_exits("closwork hash calibrate f " FULL, 2, "f:2: this is no next hop of 16");
}

TEST(the_offsets_that_the_check_suggests_cure_parallel_cables)
{
#define CHECK_CABLES                                                                               \
    "closwork hash check --pairs 8 --set hash=asic "                                               \
    "--topology leaf-spine:leaves=2,spines=4,hosts=2,cables=8"
    struct outcome outcome = shell(CHECK_CABLES " | awk '/^  switch / { print $3, $4 }'");
    assert_string_equal(outcome.out, "32 0\n8 5\n");
    for (int offset = 4; offset <= 5; offset++)
        assert_int_equal(
            shell("printf 'switch,profile,offset\\ntier:2,asic,%d\\n' >rules.csv; " CHECK_CABLES
                  " --set hash.switches=rules.csv",
                  offset)
                .status,
            offset == 4);
}

TEST(a_run_shows_its_files_and_explains_what_steering_leaves)
{
#define UNEVEN                                                                                     \
    "closwork run --topology leaf-spine:leaves=4,spines=3,hosts=4 --traffic "                      \
    "all-reduce:size=2MiB,algo=ring,placement=spread"
    temp_file("rules.csv", "switch,profile\ntier:2,asic\n");
    assert_contains(shell(UNEVEN " --ports auto --set hash.switches=rules.csv").out,
                    "hash.switches=rules.csv, ports=auto");
    assert_contains(shell(UNEVEN " --ports auto --json").out, "do not divide evenly");
    assert_runs(
        UNEVEN
        " --json >ecmp.json && grep '\"cause\": \"imbalance' ecmp.json && ! grep divide ecmp.json");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(packets_take_the_path_that_is_printed),
        cmocka_unit_test(a_wanted_path_gets_its_port),
        cmocka_unit_test(equal_chips_polarise_and_offsets_cure_them),
        cmocka_unit_test(steered_permutations_share_no_link_in_simulation),
        cmocka_unit_test(a_steered_ring_takes_its_analytic_time),
        cmocka_unit_test(the_ports_of_jobs_and_rounds_go_through_the_file),
        cmocka_unit_test(ports_for_another_hash_get_a_warning),
        cmocka_unit_test(calibrated_rules_steer_the_hidden_fabric),
        cmocka_unit_test(bad_files_are_refused_by_line),
        cmocka_unit_test(the_offsets_that_the_check_suggests_cure_parallel_cables),
        cmocka_unit_test(a_run_shows_its_files_and_explains_what_steering_leaves),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
