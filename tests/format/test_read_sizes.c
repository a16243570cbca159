#include "format/input.h"

#include "base/array.h"
#include "support/files.h"

TEST(every_form_gives_the_same_points)
{
    static const struct size_point expected[] = {
        { 100, 0 }, { 100, 12.5 }, { 4000, 75 }, { 2e6, 100 }
    };
    static const char *const files[] = {
        "100 0\n100 12.5\n4000 75\n2000000 100\n",
        "100 0.125\n4000 0.75\n2e6 0.9999999\n",
        "# bytes percentile\r100 12,5 %\r4 KB 75%\r2 MB 100%",
        "100,12.5\n4000, 75\n2000000,100\n",
        "Storage\nCDF;Flow size (KB)\n0,125;0,1\n0,75;4\n1;2000\n",
    };
    for (size_t i = 0; i < ARRAY_COUNT(files); i++) {
        struct cw_error err;
        struct size_distribution sizes;
        assert_ok(read_sizes(temp_file("s", files[i]).text, &sizes, NULL, &err));
        assert_int_equal(sizes.count, ARRAY_COUNT(expected));
        assert_memory_equal(sizes.points, expected, sizeof expected);
        sizes_free(&sizes);
    }
}

TEST(names_file_line_and_cause)
{
    static const char *const cases[][2] = {
        { "0 0\n10 50\n5 100\n", "s:3: the size falls" },
        { "0 0\n10 50\n20 40\n", "s:3: the percentile falls" },
        { "0 0\n10 97\n", "s:2: the last percentile is 97, not 100" },
        { "0 0%\n10 1%\n", "s:2: the last percentile is 1, not 100" },
        { "0 0\n50 4000\n", "s:2: the percentile '4000' is not from 0 to 100" },
        { "0 0\n10 50 1\n", "s:2: the row has 3 fields, not the 2" },
        { "0 0\n10 %\n", "s:2: the row has 1 field" },
        { "size_kb,share\n0,0\n1,100\n", "s:1: the header 'size_kb,share' has no column" },
        { "bytes,percentile\n", "s: the file has no rows" },
        { "3 1 2\n", "s: this looks like a topology, not a size distribution" },
    };
    for (size_t i = 0; i < ARRAY_COUNT(cases); i++) {
        struct cw_error err;
        struct size_distribution sizes;
        assert_refused(read_sizes(temp_file("s", cases[i][0]).text, &sizes, NULL, &err),
                       cases[i][1]);
        sizes_free(&sizes);
    }
}

TEST(reads_the_public_files)
{
    static const struct {
        const char *name;
        size_t count;
        double largest;
    } files[] = {
        { "AliStorage2019.txt", 9, 2000000 },           { "FbHdp2015.txt", 461, 10000000 },
        { "GoogleRPC2008.txt", 120, 15158197 },         { "Solar2022.txt", 8, 262144 },
        { "WebSearch_distribution.txt", 12, 30000000 },
    };
    struct path folder = shared_path("samples/ns3/sizes");
    for (size_t i = 0; i < ARRAY_COUNT(files); i++) {
        struct cw_error err;
        struct size_distribution sizes;
        assert_ok(read_sizes(path_in(folder.text, files[i].name).text, &sizes, NULL, &err));
        assert_int_equal(sizes.count, files[i].count);
        assert_true(sizes.points[sizes.count - 1].bytes == files[i].largest);
        sizes_free(&sizes);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_form_gives_the_same_points),
        cmocka_unit_test(names_file_line_and_cause),
        cmocka_unit_test(reads_the_public_files),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
