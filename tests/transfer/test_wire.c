#include <stdlib.h>
#include <string.h>

#include "live/endpoint.h"
#include "support/transfer.h"

TEST(the_layout_is_as_documented)
{
    struct wire_message data = { WIRE_DATA, 2, 0xc001, 3, 4, 5, 6, 7, 8, (const uint8_t *)"xy",
                                 .size = 2 };
    const uint8_t expected[] = "CWT\1"
                               "\6\2\1\xc0"
                               "\3\0\0\0\0\0\0\0"
                               "\4\0\0\0\0\0\0\0"
                               "\5\0\0\0\0\0\0\0"
                               "\6\0\0\0\0\0\0\0"
                               "\7\0\0\0"
                               "\10\0\0\0"
                               "xy";
    uint8_t bytes[WIRE_MAX_SIZE];
    assert_int_equal(wire_encode(&data, bytes), WIRE_HEADER + 2);
    assert_memory_equal(bytes + 8, expected, sizeof expected - 1);
}

/* Each is decoded from memory of its exact size, so that a sanitizer sees any overrun. */
TEST(a_million_damaged_datagrams_are_refused_or_read_exactly)
{
    struct cw_random random = { 1 };
    uint8_t bytes[WIRE_MAX_SIZE], again[WIRE_MAX_SIZE];
    int n_read = 0;
    for (int i = 0; i < 1000000; i++) {
        union wire_scratch scratch;
        struct wire_message message = random_message(&random, &scratch);
        bool is_whole = i % 16 == 0, is_resealed = i % 2;
        size_t size = wire_encode(&message, bytes);
        size = is_whole ? size : damage_datagram(&random, bytes, size, is_resealed);
        uint8_t *exact = memcpy(malloc(size + !size), bytes, size);
        bool is_read = wire_decode(exact, size, &message, &scratch);
        assert_true(is_resealed || is_read == is_whole);
        assert_true(!is_read ||
                    (wire_encode(&message, again) == size && !memcmp(again, bytes, size)));
        n_read += is_read && is_resealed;
        free(exact);
    }
    assert_in_range(n_read, 100000, 400000);
}

TEST(sums_of_parts_add_up_and_depend_on_place)
{
    const uint8_t text[] = "0123456789abcdefghijk", zeros[16] = { 0 };
    assert_true(wire_sum(text, 21, 0) == wire_sum(text, 8, 0) + wire_sum(text + 8, 13, 8));
    assert_true(wire_sum(text, 16, 0) != wire_sum(text + 8, 8, 0) + wire_sum(text, 8, 8));
    for (size_t size = 0; size < sizeof zeros; size++)
        assert_true(wire_sum(zeros, size, 0) != wire_sum(zeros, size + 1, 0));
}

TEST(addresses_are_read_as_people_write_them)
{
    struct cw_error err;
    struct endpoint endpoint;
    const char *const forms[][2] = { { "127.0.0.2", "127.0.0.2:9" },
                                     { "127.0.0.2:80", "127.0.0.2:80" },
                                     { "::1", "[::1]:9" },
                                     { "[::1]", "[::1]:9" },
                                     { "[::1]:80", "[::1]:80" } };
    for (size_t i = 0; i < sizeof forms / sizeof *forms; i++) {
        assert_ok(endpoint_parse(forms[i][0], 9, &endpoint, &err));
        assert_string_equal(endpoint_format(&endpoint).text, forms[i][1]);
    }
    assert_ok(endpoint_check_single(&endpoint, &err));
    for (int is_v6 = 0; is_v6 < 2; is_v6++) {
        assert_ok(endpoint_parse(is_v6 ? "[::]:80" : "0.0.0.0", 9, &endpoint, &err));
        assert_refused(endpoint_check_single(&endpoint, &err), "every address");
    }
    struct endpoint_name name;
    assert_refused(endpoint_split("4791", 9, &name, &err), "no address");
    assert_refused(endpoint_split("127.0.1", 9, &name, &err), "no address");
    assert_refused(endpoint_split("127.0.0.010:80", 9, &name, &err), "no address");
    assert_refused(endpoint_parse(":80", 9, &endpoint, &err), "no address");
    assert_refused(endpoint_parse("[::1]80", 9, &endpoint, &err), "no address");
    assert_refused(endpoint_parse("127.0.0.1:65536", 9, &endpoint, &err), "no port");
    assert_refused(endpoint_parse("127.0.0.1:", 9, &endpoint, &err), "no port");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_layout_is_as_documented),
        cmocka_unit_test(a_million_damaged_datagrams_are_refused_or_read_exactly),
        cmocka_unit_test(sums_of_parts_add_up_and_depend_on_place),
        cmocka_unit_test(addresses_are_read_as_people_write_them),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
