/*
 * The planner at many ranks, simulated. Without arguments this is a test at a small size. Given numbers
 * of ranks, it prints the table of docs/internals/scale.md.
 */
#include "test/unit/fixtures.h"
#include "test/unit/simulation.h"

#include <inttypes.h>
#include <stdio.h>

enum { LEAST_RANKS = 64, MOST_RANKS = 65536, TEST_RANKS = 1024 };

static void every_pattern_is_balanced(void **unused)
{
    (void)unused;
    for (size_t i = 0; i < pattern_count; i++) {
        const struct write write = pattern_write(&patterns[i], TEST_RANKS);
        const struct outcome balanced = simulation_plan(&write, OWNER_BALANCED);
        const struct outcome writer = simulation_plan(&write, OWNER_WRITER);
        const struct outcome hdf5 = simulation_hdf5(&write);

        assert_true(write.chunks >= 20 * TEST_RANKS);
        assert_true(balanced.busiest <= 1.05 && balanced.busiest <= hdf5.busiest);
        assert_true(writer.moved <= hdf5.moved && writer.moved <= balanced.moved);
        if (writer.busiest == 1)
            assert_true(balanced.moved == writer.moved);
        free(write.parts);
    }
}

static void print_row(const struct pattern *pattern, int ranks)
{
    const struct write write = pattern_write(pattern, ranks);
    const struct outcome outcomes[] = {simulation_plan(&write, OWNER_BALANCED),
                                       simulation_plan(&write, OWNER_WRITER), simulation_hdf5(&write)};

    printf("| %s | %d | %" PRIu64 " |", pattern->name, ranks, write.chunks);
    for (size_t i = 0; i < COUNT_OF(outcomes); i++)
        printf(" %.2f, %.0f%% |", outcomes[i].busiest, 100 * outcomes[i].moved);
    printf(" %.1f | %.1f | %.1f |\n", 1e3 * outcomes[0].seconds, (double)outcomes[0].bytes / MIB,
           (double)outcomes[2].bytes / MIB);
    free(write.parts);
}

/* 0 if the text is not a number of ranks that the patterns can take. */
static int ranks_from(const char *text)
{
    char *end;
    const long ranks = strtol(text, &end, 10);
    return !*end && ranks >= LEAST_RANKS && ranks <= MOST_RANKS && (ranks & (ranks - 1)) == 0 ? (int)ranks
                                                                                              : 0;
}

static int print_table(char **arguments, int count)
{
    for (int i = 0; i < count; i++)
        if (!ranks_from(arguments[i])) {
            fprintf(stderr, "usage: planner [RANKS...], each a power of two from %d to %d\n", LEAST_RANKS,
                    MOST_RANKS);
            return 2;
        }
    puts("| Pattern | Ranks | Chunks | `balanced` | `writer` | HDF5's rule | ms | MiB | HDF5's MiB |");
    puts("|---|--:|--:|--:|--:|--:|--:|--:|--:|");
    for (size_t pattern = 0; pattern < pattern_count; pattern++)
        for (int i = 0; i < count; i++)
            print_row(&patterns[pattern], ranks_from(arguments[i]));
    return 0;
}

int main(int argc, char **argv)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(every_pattern_is_balanced)};
    return argc > 1 ? print_table(argv + 1, argc - 1) : cmocka_run_group_tests(tests, NULL, NULL);
}
