/* A simulation of one round on a striped file system. It prints the table of docs/internals/scale.md. */
#include "aggregation/store/mpio/striping.h"
#include "support/numbers.h"

#include <setjmp.h>
#include <stdarg.h>
#include <stdio.h>

#include <cmocka.h>

enum { RANKS_PER_NODE = 64 };
#define STRIPE_BYTES MIB

struct counts {
    uint64_t calls;
    uint64_t stripes;
    uint64_t shared_stripes; /* written by more than one call */
    uint64_t lock_moves;     /* of a stripe, from one node to another */
};

/* The writers' extents follow one another from offset 0. Their sizes vary by `spread` about the mean. */
static struct counts simulate(uint64_t bytes, uint64_t mean_bytes, uint64_t spread, uint64_t writers_per_node)
{
    struct counts counts = {.stripes = divide_up(bytes, STRIPE_BYTES)};
    uint64_t last_shared = UINT64_MAX;

    for (uint64_t offset = 0; offset < bytes; counts.calls++) {
        if (offset % STRIPE_BYTES != 0) {
            counts.shared_stripes += offset / STRIPE_BYTES != last_shared;
            counts.lock_moves += counts.calls % writers_per_node == 0;
            last_shared = offset / STRIPE_BYTES;
        }
        offset += mean_bytes - spread + hash_mix(1, counts.calls) % (2 * spread + 1);
    }
    return counts;
}

static void auto_links_where_that_spares_calls_or_most_stripes_are_shared(void **state)
{
    static const uint64_t sizes[] = {16 * KIB, 256 * KIB, MIB, 4 * MIB, 8 * MIB};
    const struct striping striping = {"lustre", STRIPE_BYTES, 64};
    const char *why;

    (void)state;
    for (size_t i = 0; i < COUNT_OF(sizes); i++) {
        const uint64_t bytes = striping.nodes * RANKS_PER_NODE * sizes[i];
        const struct counts alone = simulate(bytes, sizes[i], sizes[i] / 4, RANKS_PER_NODE);
        const struct counts linked = simulate(bytes, STRIPE_BYTES, 0, 1);
        const bool links = striping_favours_linking(&striping, sizes[i], &why);

        printf("| %zu KiB | %zu | %zu | %zu | %zu | %zu | %s |\n", sizes[i] / KIB, alone.stripes, alone.calls,
               alone.shared_stripes, alone.lock_moves, linked.calls, why);
        assert_int_equal(linked.shared_stripes + linked.lock_moves, 0);
        assert_int_equal(links, 2 * alone.shared_stripes > alone.stripes);
        assert_true(links || linked.calls > alone.calls);
    }
}

static void auto_never_links_on_one_node_or_without_stripes(void **state)
{
    const char *why;

    (void)state;
    assert_false(striping_favours_linking(&(struct striping){"gpfs", STRIPE_BYTES, 1}, KIB, &why));
    assert_string_equal(why, "one-node");
    assert_false(striping_favours_linking(&(struct striping){0}, KIB, &why));
    assert_string_equal(why, "no-stripes");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(auto_links_where_that_spares_calls_or_most_stripes_are_shared),
        cmocka_unit_test(auto_never_links_on_one_node_or_without_stripes),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
