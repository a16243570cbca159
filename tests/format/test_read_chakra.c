/* Chakra traces, written here byte by byte. */
#include <stdio.h>
#include <string.h>

#include "support/traces.h"

enum {
    METADATA = 1,
    COMPUTE = 4,
    SEND,
    RECEIVE,
    COLLECTIVE
};
enum {
    TYPE_ALL_REDUCE = 0,
    TYPE_ALL_GATHER = 2
};

struct message {
    unsigned char bytes[1024];
    size_t size;
};

static void put_varint(struct message *message, uint64_t value)
{
    for (; value >= 0x80; value >>= 7)
        message->bytes[message->size++] = (unsigned char)(value | 0x80);
    message->bytes[message->size++] = (unsigned char)value;
}

static void put_number(struct message *message, uint64_t field, uint64_t value)
{
    put_varint(message, field << 3);
    put_varint(message, value);
}

/* Field 0 is a record of the file, which has no key. */
static void put_bytes(struct message *message, uint64_t field, const void *bytes, size_t size)
{
    if (field)
        put_varint(message, field << 3 | 2);
    put_varint(message, size);
    memcpy(message->bytes + message->size, bytes, size);
    message->size += size;
}

struct node_text {
    uint64_t id, type, microseconds, after, comm_type, size, peer;
    const char *group, *inputs;
};

static void put_attribute(struct message *node, const char *name, uint64_t number, const char *text)
{
    struct message attribute = { 0 };
    put_bytes(&attribute, 1, name, strlen(name));
    if (text)
        put_bytes(&attribute, 29, text, strlen(text));
    else
        put_number(&attribute, 17, 2 * number); /* zigzag, which no sample uses */
    put_bytes(node, 10, attribute.bytes, attribute.size);
}

static void put_node(struct message *file, const struct node_text *text)
{
    struct message node = { 0 }, inputs = { 0 };
    put_number(&node, 1, text->id);
    put_number(&node, 3, text->type);
    put_number(&node, 7, text->microseconds);
    put_number(&node, 99, 1); /* unknown, so skipped */
    if (text->after)
        put_number(&node, 5, text->after);
    if (text->inputs) {
        put_bytes(&inputs, 1, text->inputs, strlen(text->inputs));
        put_bytes(&node, 8, inputs.bytes, inputs.size);
    }
    if (text->size) {
        put_attribute(&node, "comm_type", text->comm_type, NULL);
        put_attribute(&node, "comm_size", text->size, NULL);
    }
    if (text->type == SEND || text->type == RECEIVE)
        put_attribute(&node, text->type == SEND ? "comm_dst" : "comm_src", text->peer, NULL);
    if (text->group)
        put_attribute(&node, "pg_name", 0, text->group);
    put_bytes(file, 0, node.bytes, node.size);
}

/* The nodes end with one of type 0. */
static struct message file_of(const struct node_text *nodes)
{
    struct message file = { 0 }, metadata = { 0 };
    put_bytes(&metadata, 1, "0.0.4", strlen("0.0.4"));
    put_bytes(&file, 0, metadata.bytes, metadata.size);
    for (; nodes->type; nodes++)
        put_node(&file, nodes);
    return file;
}

#define FILE_OF(...) file_of((const struct node_text[]){ __VA_ARGS__, { 0 } })

/* Odd ranks are gzipped. */
static struct path write_rank(unsigned rank, struct message file)
{
    char name[40];
    snprintf(name, sizeof name, "et/job.%u.et%s", rank, rank % 2 ? ".gz" : "");
    return (rank % 2 ? temp_gzip_file : temp_binary_file)(name, file.bytes, file.size);
}

TEST(groups_come_from_a_file_and_a_gather_counts_all_shards)
{
    struct path folder = temp_folder("et");
    for (unsigned rank = 0; rank < 4; rank++)
        write_rank(rank, FILE_OF({ 1, COMPUTE, .microseconds = 9 },
                                 { 2, COLLECTIVE, .after = 1, .comm_type = TYPE_ALL_GATHER,
                                   .size = 100, .group = rank % 2 ? "odd" : "even" },
                                 { 3, COLLECTIVE, .comm_type = TYPE_ALL_REDUCE, .size = 100 }));
    struct reading reading = { 0 };
    struct cw_error err;
    assert_refused(reading_load(&reading, folder.text, 4, &err), "which ranks are in its group");
    temp_file("et/comm_group.json", "{\"even\": [0, 2], \"odd\": [3.5, 1]}");
    assert_refused(reading_load(&reading, folder.text, 4, &err), "not a list of different ranks");
    temp_file("et/comm_group.json", "{\"even\": [0, 2], \"odd\": [3.0, 1]}");
    const char *const ways[] = { "et", "et/job", "et/job.3.et.gz" };
    for (size_t i = 0; i < 3; i++) {
        assert_ok(reading_load(&reading, temp_path(ways[i]).text, 4, &err));
        const struct op *ops = reading_program(&reading, 1)->ops;
        assert_int_equal(ops[0].duration, 9 * CW_US);
        assert_true(ops[1].collective == ALL_GATHER && ops[1].bytes == 200);
        assert_int_equal(reading_peers(&reading, 1, &ops[1]), 0xa);
        assert_true(ops[2].collective == ALL_REDUCE && ops[2].bytes == 100);
        assert_int_equal(reading_peers(&reading, 1, &ops[2]), 0xf);
    }
    assert_refused(reading_load(&reading, folder.text, 3, &err), "needs 4 GPUs");
    remove(temp_path("et/job.2.et").text);
    assert_refused(reading_load(&reading, folder.text, 4, &err), "rank 2 has no file");
    reading_free(&reading);
}

TEST(a_lone_rank_stands_for_its_group)
{
    temp_folder("et");
    struct path path = write_rank(
        0, FILE_OF({ 1, METADATA, .inputs = "['[{\"pg_name\": \"7\", \"ranks\": [0, 1, 2]}]']" },
                   { 2, COLLECTIVE, .size = 8, .group = "7" }));
    struct reading reading = { 0 };
    struct cw_error err;
    assert_ok(reading_load(&reading, path.text, 16, &err));
    assert_int_equal(reading.jobs.items->n_ranks, 3);
    assert_contains(reading.warnings.lines[0], "only one rank has a file");
    reading_free(&reading);
}

static void assert_node_refused(struct message file, const char *cause)
{
    struct reading reading = { 0 };
    struct cw_error err;
    temp_folder("et");
    assert_refused(reading_load(&reading, write_rank(0, file).text, 4, &err), cause);
    reading_free(&reading);
}

TEST(a_bad_node_is_named)
{
    assert_node_refused(FILE_OF({ .id = 1, .type = 8 }), "node 1: its type is 8");
    assert_node_refused(FILE_OF({ 1, COMPUTE, .after = 5 }), "node 5, which the file lacks");
    assert_node_refused(FILE_OF({ 1, COMPUTE, .after = 2 }, { 2, COMPUTE, .after = 1 }), "cycle");
    assert_node_refused(FILE_OF({ 1, SEND, .size = 1, .peer = 3 }), "rank 3, which has no file");
    assert_node_refused(FILE_OF({ 1, COLLECTIVE, .comm_type = 10, .size = 1 }), "comm_type is 10");
    struct message file = FILE_OF({ 1, COMPUTE, .microseconds = 1 });
    file.size--;
    assert_node_refused(file, "cut short");
}

TEST(damage_gives_a_job_or_a_message)
{
    const struct message sound =
        FILE_OF({ 1, METADATA, .inputs = "{\"pg_name\": \"a\", \"ranks\": [0]}" },
                { 2, COLLECTIVE, .after = 1, .size = 8, .group = "a" },
                { 3, RECEIVE, .after = 2, .size = 8 });
    struct reading reading = { 0 };
    struct cw_error err;
    unsigned n_refused = 0;
    temp_folder("et");
    for (uint64_t trial = 1; trial <= 200; trial++) {
        struct message file = sound;
        file.bytes[cw_mix64(trial) % file.size] = (unsigned char)(cw_mix64(trial) >> 40);
        if (reading_load(&reading, write_rank(0, file).text, 4, &err))
            continue;
        assert_contains(err.message, "job.0.et");
        n_refused++;
    }
    assert_in_range(n_refused, 40, 199);
    reading_free(&reading);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(groups_come_from_a_file_and_a_gather_counts_all_shards),
        cmocka_unit_test(a_lone_rank_stands_for_its_group),
        cmocka_unit_test(a_bad_node_is_named),
        cmocka_unit_test(damage_gives_a_job_or_a_message),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
