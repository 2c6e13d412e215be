/* The pieces of a selection take each selected element, once, to its place in its chunk. */
#include "test/unit/shapes.h"

enum { TRIALS = 1500 };

static struct shape shape;

static uint64_t offset_at(const struct layout *layout, uint64_t origin, uint64_t position)
{
    size_t hint = 0;
    return origin + layout_span(layout, position, &hint).offset;
}

/* Elements keep the selection's order, so that the later of two writes to one point wins. */
static void check_piece(const struct grid *grid, const struct piece *piece)
{
    uint64_t earliest = 0;

    assert_int_equal(((const struct layout *)piece->in_source)->elements, piece->in_chunk->elements);
    assert_int_equal(piece->bytes, piece->in_chunk->elements * grid->element_bytes);
    for (uint64_t i = 0; i < piece->in_chunk->elements; i++) {
        uint64_t in_source = offset_at(piece->in_source, piece->source_origin, i);
        assert_in_range(in_source, earliest, shape.count - 1);
        earliest = in_source + 1;

        struct place place = shape_place(grid, shape.coordinates[in_source]);
        assert_int_equal(piece->chunk, place.chunk);
        assert_int_equal(offset_at(piece->in_chunk, piece->chunk_origin, i), place.in_chunk);
    }
}

static void check_cuts(void (*select)(struct shape *shape, const struct grid *grid))
{
    for (int trial = 0; trial < TRIALS; trial++) {
        const struct grid grid = shape_grid();
        struct pieces pieces = {0};
        struct failure failure = {0};
        uint64_t elements = 0;

        select(&shape, &grid);
        assert_true(mapping_cut(&grid, &shape.selection, &pieces, &failure));
        for (size_t i = 0; i < pieces.count; i++) {
            assert_true(i == 0 || pieces.items[i - 1].chunk < pieces.items[i].chunk);
            check_piece(&grid, &pieces.items[i]);
            elements += pieces.items[i].in_chunk->elements;
        }
        assert_int_equal(elements, shape.count);
        pieces_free(&pieces);
        selection_free(&shape.selection);
    }
}

static void cuts_regular_hyperslabs(void **unused)
{
    (void)unused;
    check_cuts(shape_regular);
}

static void cuts_points_and_runs_in_any_order(void **unused)
{
    (void)unused;
    check_cuts(shape_irregular);
}

static void a_selection_in_memory_is_row_major(void **unused)
{
    (void)unused;
    for (int trial = 0; trial < TRIALS; trial++) {
        const struct grid grid = shape_grid();
        struct strided_layout storage;
        uint64_t origin;

        shape_regular(&shape, &grid);
        const struct layout *layout = selection_layout(&shape.selection, &storage, &origin);
        assert_int_equal(layout->elements, shape.count);
        for (size_t i = 0; i < shape.count; i++) {
            uint64_t offset = 0;
            for (unsigned d = 0; d < grid.dimensions; d++)
                offset = offset * shape.selection.extent[d] + shape.coordinates[i][d];
            assert_int_equal(offset_at(layout, origin, i), offset);
        }
    }
}

static void assert_refused(const struct grid *grid, const char *cause)
{
    struct pieces pieces = {0};
    struct failure failure = {0};

    assert_false(mapping_cut(grid, &shape.selection, &pieces, &failure));
    assert_non_null(strstr(failure.cause, cause));
    assert_int_equal(pieces.count, 0);
}

static void refuses_a_selection_that_does_not_fit(void **unused)
{
    struct grid grid = shape_grid();

    (void)unused;
    shape_regular(&shape, &grid);
    shape.selection.last[0] = grid.extent[0];
    assert_refused(&grid, "whose extent is");
    grid.dimensions++;
    assert_refused(&grid, "dimensions");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(cuts_regular_hyperslabs),
        cmocka_unit_test(cuts_points_and_runs_in_any_order),
        cmocka_unit_test(a_selection_in_memory_is_row_major),
        cmocka_unit_test(refuses_a_selection_that_does_not_fit),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
