/* A chunk counts as overwritten exactly when every element inside the extent is wholly written. */
#include "aggregation/geometry/coverage.h"
#include "test/unit/shapes.h"

enum { TRIALS = 3000, MAX_WRITERS = 5 };

static const uint8_t first_byte_kept[8] = {1};

/* What the writers do to one chunk, element by element. */
struct model {
    uint64_t chunk;
    bool whole[SHAPE_MAX_ELEMENTS];
    int last_writer[SHAPE_MAX_ELEMENTS]; /* counted from 1 */
    bool overlaps;
    struct piece pieces[MAX_WRITERS];
    size_t count;
};

static void add_writer(struct model *model, const struct grid *grid, int writer, struct pieces *pieces)
{
    static struct shape shape;
    const uint8_t *kept = draw(6) ? NULL : first_byte_kept;
    struct failure failure = {0};

    (draw(3) ? shape_regular : shape_irregular)(&shape, grid);
    assert_true(mapping_cut(grid, &shape.selection, pieces, &failure));
    for (size_t i = 0; i < pieces->count; i++)
        if (pieces->items[i].chunk == model->chunk) {
            pieces->items[i].kept = kept;
            model->pieces[model->count++] = pieces->items[i];
        }
    for (size_t i = 0; i < shape.count; i++) {
        struct place place = shape_place(grid, shape.coordinates[i]);
        if (place.chunk != model->chunk)
            continue;
        int earlier = model->last_writer[place.in_chunk];
        model->overlaps |= earlier != 0 && earlier != writer;
        model->last_writer[place.in_chunk] = writer;
        model->whole[place.in_chunk] |= !kept;
    }
    selection_free(&shape.selection);
}

static bool is_overwritten(const struct model *model, const struct grid *grid)
{
    uint64_t coordinates[SHAPE_MAX_DIMENSIONS] = {0};

    do {
        struct place place = shape_place(grid, coordinates);
        if (place.chunk == model->chunk && !model->whole[place.in_chunk])
            return false;
    } while (grid_advance(grid->dimensions, coordinates, NULL, grid->extent));
    return true;
}

static void agrees_with_a_flag_for_each_element(void **unused)
{
    struct buffer bitmap = {0};
    int completed_together = 0;

    (void)unused;
    for (int trial = 0; trial < TRIALS; trial++) {
        const struct grid grid = shape_grid();
        struct pieces pieces[MAX_WRITERS] = {0};
        struct failure failure = {0};
        struct coverage coverage;
        uint64_t somewhere[SHAPE_MAX_DIMENSIONS];

        for (unsigned d = 0; d < grid.dimensions; d++)
            somewhere[d] = draw(grid.extent[d]);
        struct model model = {.chunk = grid_index(&grid, somewhere)};
        for (int writer = (int)draw_between(1, MAX_WRITERS); writer > 0; writer--)
            add_writer(&model, &grid, writer, &pieces[writer - 1]);

        const uint64_t inside = grid_elements_inside(&grid, model.chunk, grid.extent);
        assert_true(coverage_measure(model.pieces, model.count, grid.chunk_elements, inside, &bitmap,
                                     &coverage, &failure));
        assert_int_equal(coverage.complete, is_overwritten(&model, &grid));
        assert_false(coverage.disjoint && model.overlaps);
        completed_together += coverage.complete && !coverage_is_total(model.pieces, inside);
        for (size_t i = 0; i < MAX_WRITERS; i++)
            pieces_free(&pieces[i]);
    }
    assert_true(completed_together > TRIALS / 20);
    buffer_free(&bitmap);
}

/* Two writers of every other element, the second starting at `origin`. */
static struct coverage coverage_of_combs(uint64_t origin)
{
    const struct axis teeth = layout_plain_axis(100, 2);
    struct strided_layout comb;
    struct buffer bitmap = {0};
    struct failure failure = {0};
    struct coverage coverage;

    layout_from_axes(&comb, &teeth, 1);
    const struct piece pieces[] = {{.in_chunk = &comb.layout},
                                   {.in_chunk = &comb.layout, .chunk_origin = origin}};
    assert_true(coverage_measure(pieces, COUNT_OF(pieces), 200, 200, &bitmap, &coverage, &failure));
    buffer_free(&bitmap);
    return coverage;
}

static void equal_byte_counts_prove_nothing(void **unused)
{
    const struct coverage interleaved = coverage_of_combs(1);
    const struct coverage stacked = coverage_of_combs(0);

    (void)unused;
    assert_true(interleaved.complete && interleaved.disjoint);
    assert_false(stacked.complete || stacked.disjoint);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(agrees_with_a_flag_for_each_element),
        cmocka_unit_test(equal_byte_counts_prove_nothing),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
