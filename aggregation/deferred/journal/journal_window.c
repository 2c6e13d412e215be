#include "aggregation/deferred/journal/journal_window.h"

#include "aggregation/deferred/journal/journal_state.h"
#include "aggregation/geometry/coverage.h"
#include "support/numbers.h"

#include <stdlib.h>
#include <string.h>

/* Below this, memory saved is not worth the passes that it costs. */
#define MIN_WINDOW_BYTES (256 * KIB)

static size_t budget(const struct journal_window *window)
{
    return larger(engine_budget_bytes(&window->dataset->file->settings, FOR_WINDOW), MIN_WINDOW_BYTES);
}

static size_t footprint(const struct journal_window *window, const struct piece *piece)
{
    return sizeof *piece + sizeof(struct journal_data) +
           piece_descriptor_bytes(piece, window->dataset->grid.element_bytes);
}

/* Adds a copy of the piece that points to nothing outside the window. */
static bool keep(struct journal_window *window, const struct piece *piece, struct failure *failure)
{
    const size_t element_bytes = window->dataset->grid.element_bytes;
    struct piece copy = *piece;
    struct journal_data *data = arena_allocate(&window->pieces.arena, sizeof *data, failure);

    if (!data)
        return false;
    copy.in_source = memcpy(data, piece->in_source, sizeof *data);
    if (!piece_is_prefiltered(piece)) {
        void *descriptor =
            arena_allocate(&window->pieces.arena, piece_descriptor_bytes(piece, element_bytes), failure);
        if (!descriptor)
            return false;
        piece_to_descriptor(piece, element_bytes, descriptor);
        const struct piece described = piece_from_descriptor(descriptor);
        copy.in_chunk = described.in_chunk;
        copy.kept = described.kept;
    }
    window->bytes += footprint(window, piece);
    return pieces_add(&window->pieces, &copy, failure);
}

/* True if nothing that came before the piece matters. */
static bool is_total(const struct journal_window *window, const struct piece *piece)
{
    const struct grid *grid = &window->dataset->grid;
    return coverage_is_total(piece, grid_elements_inside(grid, piece->chunk, grid->extent));
}

void journal_window_sort(struct journal_window *window)
{
    struct piece *items = window->pieces.items;
    size_t count = 0;
    size_t first_of_chunk = 0;

    if (window->pieces.count > 1)
        qsort(items, window->pieces.count, sizeof *items, piece_compare);
    for (size_t i = 0; i < window->pieces.count; i++) {
        if (items[i].chunk != items[first_of_chunk].chunk)
            first_of_chunk = count;
        else if (is_total(window, &items[i]))
            count = first_of_chunk;
        items[count++] = items[i];
    }
    window->pieces.count = count;
}

void journal_window_cut(struct journal_window *window, uint64_t chunk, uint64_t stamp, int rank)
{
    struct pieces *pieces = &window->pieces;

    window->end = (struct piece){.chunk = chunk, .stamp = stamp, .rank = rank};
    while (pieces->count > 0 && piece_compare(&pieces->items[pieces->count - 1], &window->end) >= 0)
        pieces->count--;
}

/* Keeps the first pieces, up to half of the budget. It ends between chunks unless one chunk fills that. */
static bool halve(struct journal_window *window, struct failure *failure)
{
    journal_window_sort(window);

    const struct piece *items = window->pieces.items;
    size_t bytes = footprint(window, items);
    for (size_t i = 1; i < window->pieces.count; i++) {
        bytes += footprint(window, &items[i]);
        if (bytes <= budget(window) / 2)
            continue;
        if (items[i].chunk == items[0].chunk)
            journal_window_cut(window, items[i].chunk, items[i].stamp, items[i].rank);
        else
            journal_window_cut(window, items[i].chunk, 0, 0);
    }

    struct pieces old = window->pieces;
    bool kept = true;
    window->pieces = (struct pieces){0};
    window->bytes = 0;
    for (size_t i = 0; kept && i < old.count; i++)
        kept = keep(window, &old.items[i], failure);
    pieces_free(&old);
    return kept;
}

static int compare_chunk(const void *chunk, const void *piece)
{
    return compare(*(const uint64_t *)chunk, ((const struct piece *)piece)->chunk);
}

static bool is_wanted(const struct journal_window *window, uint64_t chunk)
{
    const struct pieces *wanted = window->wanted;
    return chunk >= window->start.chunk && chunk <= window->end.chunk &&
           (!wanted || bsearch(&chunk, wanted->items, wanted->count, sizeof *wanted->items, compare_chunk));
}

bool journal_window_accepts(const struct journal_window *window, const struct journal_record *record,
                            struct failure *failure)
{
    const struct grid *grid = &window->dataset->grid;

    return (record->dimensions == grid->dimensions && record->shape == journal_record_shape(grid)) ||
           FAILURE(failure, "the pending writes are for a dataset of another shape");
}

bool journal_window_offer(struct journal_window *window, const struct journal_record *record, int rank,
                          struct failure *failure)
{
    const struct grid *grid = &window->dataset->grid;
    const struct journal *journal = window->dataset->file->journal;

    if (!journal_window_accepts(window, record, failure))
        return false;
    if (record->stamp.time <= window->horizon)
        return true;
    for (const struct journal_entry *entry = NULL; (entry = journal_record_next(record, entry));) {
        const uint64_t chunk = grid_index(grid, entry->corner);
        /* Another rank may have grown the dataset, and written there, before this one has. */
        if (!grid_contains(grid, entry->corner) || !is_wanted(window, chunk) ||
            journal_state_covers(&journal->state, record, entry->corner))
            continue;
        if (journal->abandoned && !journal_record_has_sound_entry(entry, grid))
            return FAILURE_AS(failure, FAILURE_DAMAGED, "the journal %d.index is damaged", rank);

        struct piece piece = piece_from_descriptor(entry->corner + grid->dimensions);
        piece.chunk = chunk;
        piece.stamp = record->stamp.time;
        piece.node = record->stamp.node;
        piece.doubt_microseconds = record->stamp.doubt_microseconds;
        piece.rank = rank;
        piece.in_source = &entry->data;
        if (piece_compare(&piece, &window->start) < 0 || piece_compare(&piece, &window->end) >= 0)
            continue;
        if (!keep(window, &piece, failure) || (window->bytes > budget(window) && !halve(window, failure)))
            return false;
    }
    return true;
}

void journal_window_advance(struct journal_window *window)
{
    pieces_free(&window->pieces);
    window->bytes = 0;
    window->start = window->end;
    window->end = (struct piece){.chunk = UINT64_MAX};
}

void journal_window_free(struct journal_window *window)
{
    pieces_free(&window->pieces);
}
