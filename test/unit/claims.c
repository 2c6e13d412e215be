/* Lists of claims merge, in any order and any tree, to what a table of ranks by chunks says. */
#include "aggregation/plan/claims.h"
#include "test/unit/fixtures.h"

enum { TRIALS = 500, MAX_RANKS = 9, CHUNKS = 40 };

struct table {
    size_t ranks;
    size_t capacity;
    uint64_t bytes[MAX_RANKS][CHUNKS]; /* 0 where a rank does not write */
    bool prefiltered[MAX_RANKS];
};

/* Spreads the indices past 32 bits. */
static uint64_t index_of(size_t chunk)
{
    return (uint64_t)chunk << 31;
}

static struct table draw_table(void)
{
    struct table table = {.ranks = draw_between(1, MAX_RANKS), .capacity = draw_between(1, CHUNKS + 1)};
    const uint64_t most_bytes = draw(2) ? 2 : UINT32_MAX;

    for (size_t rank = 0; rank < table.ranks; rank++) {
        const uint64_t density = draw(5);
        table.prefiltered[rank] = draw(2);
        for (size_t chunk = 0; chunk < CHUNKS; chunk++)
            table.bytes[rank][chunk] = draw(5) < density ? draw_between(1, most_bytes) : 0;
    }
    return table;
}

static struct claims *claims_of_rank(const struct table *table, size_t rank)
{
    struct claims *claims = (struct claims *)guarded_create(claims_bytes(table->capacity));

    *claims = (struct claims){.capacity = table->capacity};
    for (size_t chunk = 0; chunk < CHUNKS; chunk++)
        if (table->bytes[rank][chunk])
            claims_append(claims, index_of(chunk), (int)rank, table->bytes[rank][chunk],
                          table->prefiltered[rank]);
    return claims;
}

static void destroy(struct claims *claims)
{
    guarded_destroy(claims, claims_bytes(claims->capacity));
}

static struct claims *merge_in_random_tree(const struct table *table)
{
    struct claims *lists[MAX_RANKS];
    size_t order[MAX_RANKS] = {0};

    draw_order(order, table->ranks);
    lists[0] = claims_of_rank(table, order[0]);
    size_t count = 1;
    for (; count < table->ranks; count++)
        lists[count] = claims_of_rank(table, order[count]);
    while (--count > 0) {
        claims_merge(lists[draw(count)], lists[count]);
        destroy(lists[count]);
    }
    return lists[0];
}

static void check_claim(const struct table *table, size_t chunk, const struct claim *claim)
{
    const struct share first = claim->largest[0];
    const struct share second = claim->largest[1];
    uint64_t bytes = 0;
    uint32_t writers = 0;

    assert_int_equal(claim->chunk, index_of(chunk));
    for (int rank = 0; rank < (int)table->ranks; rank++) {
        bytes += table->bytes[rank][chunk];
        writers += table->bytes[rank][chunk] > 0;
        assert_true(table->bytes[rank][chunk] <= (rank == first.rank ? first.bytes : second.bytes));
    }
    assert_int_equal(claim->bytes, bytes);
    assert_int_equal(claim->writers, writers);
    assert_int_equal(claim->prefiltered, writers == 1 && table->prefiltered[first.rank]);
    assert_int_equal(first.bytes, table->bytes[first.rank][chunk]);
    assert_true(first.rank != second.rank && first.bytes >= second.bytes);
    assert_int_equal(second.rank == NO_RANK, writers == 1);
    assert_int_equal(second.bytes, writers == 1 ? 0 : table->bytes[second.rank][chunk]);
}

static bool is_written(const struct table *table, size_t chunk)
{
    for (size_t rank = 0; rank < table->ranks; rank++)
        if (table->bytes[rank][chunk])
            return true;
    return false;
}

static void a_merge_keeps_the_lowest_chunks_whole(void **unused)
{
    (void)unused;
    for (int trial = 0; trial < TRIALS; trial++) {
        const struct table table = draw_table();
        struct claims *claims = merge_in_random_tree(&table);
        size_t written = 0;

        for (size_t chunk = 0; chunk < CHUNKS; chunk++)
            if (is_written(&table, chunk) && written++ < table.capacity)
                check_claim(&table, chunk, &claims->items[written - 1]);
        assert_int_equal(claims->count, smaller(written, table.capacity));
        assert_int_equal(claims->overflowed, written > table.capacity);
        destroy(claims);
    }
}

static void every_order_gives_the_same_bytes(void **unused)
{
    (void)unused;
    for (int trial = 0; trial < TRIALS; trial++) {
        const struct table table = draw_table();
        struct claims *one = merge_in_random_tree(&table);
        struct claims *other = merge_in_random_tree(&table);

        assert_memory_equal(one, other, claims_bytes(one->count));
        destroy(one);
        destroy(other);
    }
}

static void a_share_beyond_32_bits_is_still_the_largest(void **unused)
{
    const struct table table = {.ranks = 2, .capacity = 1, .bytes = {{5}, {4 * GIB + 1}}};
    struct claims *claims = merge_in_random_tree(&table);

    (void)unused;
    assert_int_equal(claims->items[0].largest[0].rank, 1);
    assert_int_equal(claims->items[0].bytes, 4 * GIB + 6);
    destroy(claims);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_merge_keeps_the_lowest_chunks_whole),
        cmocka_unit_test(every_order_gives_the_same_bytes),
        cmocka_unit_test(a_share_beyond_32_bits_is_still_the_largest),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
