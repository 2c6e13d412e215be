/* Balanced ownership evens out the work, and moves no chunk whose writer had room for it. */
#include "aggregation/plan/owners.h"
#include "test/unit/fixtures.h"

enum { TRIALS = 2000, MAX_RANKS = 12, MAX_CHUNKS = 100 };

struct assignment {
    int ranks;
    struct claims *claims;
    int *owners;
    size_t loads[MAX_RANKS];
    size_t work;
};

static struct assignment create(int ranks, size_t chunks)
{
    struct assignment assignment = {.ranks = ranks,
                                    .claims = (struct claims *)guarded_create(claims_bytes(chunks)),
                                    .owners = (int *)guarded_create(chunks * sizeof(int))};
    *assignment.claims = (struct claims){.capacity = chunks};
    return assignment;
}

static void destroy(struct assignment *assignment)
{
    guarded_destroy(assignment->owners, assignment->claims->capacity * sizeof(int));
    guarded_destroy(assignment->claims, claims_bytes(assignment->claims->capacity));
}

static void add_second_writer(struct claim *claim, int rank, uint32_t bytes)
{
    claim->largest[1] = (struct share){rank, bytes};
    claim->bytes += bytes;
    claim->writers++;
    claim->prefiltered = false;
}

/* Only some of the ranks write. */
static struct assignment draw_claims(bool shared)
{
    const size_t chunks = draw(MAX_CHUNKS + 1);
    struct assignment assignment = create((int)draw_between(1, MAX_RANKS), chunks);
    const uint64_t writers = draw_between(1, (uint64_t)assignment.ranks);

    for (size_t i = 0; i < chunks; i++) {
        const uint64_t writer = draw(writers);
        const uint64_t bytes = draw(10) ? draw_between(1, UINT32_MAX >> draw(32)) : UINT32_MAX;
        claims_append(assignment.claims, i, (int)writer, bytes, draw(8) == 0);
        if (shared && writers > 1 && draw(2))
            add_second_writer(&assignment.claims->items[i],
                              (int)((writer + draw_between(1, writers - 1)) % writers),
                              (uint32_t)draw_between(1, bytes));
    }
    return assignment;
}

static void assign(struct assignment *assignment, enum owner_policy policy)
{
    struct failure failure = {0};

    assert_true(owners_assign(assignment->claims, assignment->ranks, policy, assignment->owners, &failure));
    for (size_t i = 0; i < assignment->claims->count; i++) {
        const struct claim *claim = &assignment->claims->items[i];
        assert_in_range(assignment->owners[i], 0, assignment->ranks - 1);
        if (claim->prefiltered || policy == OWNER_WRITER)
            assert_int_equal(assignment->owners[i], claim->largest[0].rank);
        assignment->loads[assignment->owners[i]] += !claim->prefiltered;
        assignment->work += !claim->prefiltered;
    }
}

static void the_writer_policy_keeps_chunks_with_their_largest_writer(void **unused)
{
    (void)unused;
    for (int trial = 0; trial < TRIALS; trial++) {
        struct assignment assignment = draw_claims(true);
        assign(&assignment, OWNER_WRITER);
        destroy(&assignment);
    }
}

static void loads_differ_by_at_most_one(void **unused)
{
    (void)unused;
    for (int trial = 0; trial < TRIALS; trial++) {
        struct assignment assignment = draw_claims(true);
        const size_t ranks = (size_t)assignment.ranks;

        assign(&assignment, OWNER_BALANCED);
        for (size_t rank = 0; rank < ranks; rank++)
            assert_in_range(assignment.loads[rank], assignment.work / ranks,
                            divide_up(assignment.work, ranks));
        destroy(&assignment);
    }
}

/* Each rank can keep an even share of its chunks, and some ranks one more. */
static size_t most_that_can_stay(const size_t *written, size_t ranks, size_t work)
{
    const size_t share = work / ranks;
    const size_t spare = work % ranks;
    size_t staying = 0;
    size_t over_share = 0;

    for (size_t rank = 0; rank < ranks; rank++) {
        staying += smaller(written[rank], share);
        over_share += written[rank] > share;
    }
    return staying + smaller(over_share, spare);
}

static void no_balance_moves_fewer_unshared_chunks(void **unused)
{
    (void)unused;
    for (int trial = 0; trial < TRIALS; trial++) {
        struct assignment assignment = draw_claims(false);
        size_t written[MAX_RANKS] = {0};
        size_t stayed = 0;

        assign(&assignment, OWNER_BALANCED);
        for (size_t i = 0; i < assignment.claims->count; i++) {
            const struct claim *claim = &assignment.claims->items[i];
            written[claim->largest[0].rank] += !claim->prefiltered;
            stayed += !claim->prefiltered && assignment.owners[i] == claim->largest[0].rank;
        }
        assert_int_equal(stayed, most_that_can_stay(written, (size_t)assignment.ranks, assignment.work));
        destroy(&assignment);
    }
}

static void the_chunks_that_move_are_the_cheapest_to_move(void **unused)
{
    static const char *const reasons[] = {"balance", "second-most-bytes", "most-bytes", "prefiltered",
                                          "balance", "second-most-bytes", "only-writer"};
    static const struct {
        uint32_t first, second;
    } bytes[] = {{10, 0}, {500, 499}, {990, 10}, {1, 0}, {20, 0}, {600, 400}, {1000, 0}};
    struct assignment assignment = create(3, COUNT_OF(bytes));

    (void)unused;
    for (size_t i = 0; i < COUNT_OF(bytes); i++) {
        claims_append(assignment.claims, i, 0, bytes[i].first, bytes[i].first == 1);
        if (bytes[i].second)
            add_second_writer(&assignment.claims->items[i], 2, bytes[i].second);
    }
    assign(&assignment, OWNER_BALANCED);
    for (size_t i = 0; i < COUNT_OF(bytes); i++)
        assert_string_equal(owners_reason(&assignment.claims->items[i], assignment.owners[i]), reasons[i]);
    destroy(&assignment);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_writer_policy_keeps_chunks_with_their_largest_writer),
        cmocka_unit_test(loads_differ_by_at_most_one),
        cmocka_unit_test(no_balance_moves_fewer_unshared_chunks),
        cmocka_unit_test(the_chunks_that_move_are_the_cheapest_to_move),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
