#include "aggregation/read/read.h"

#include "aggregation/read/decode_step.h"
#include "aggregation/read/overlay.h"
#include "aggregation/read/shared_read.h"
#include "aggregation/request/transfer_list.h"
#include "support/clock.h"
#include "support/log.h"

#include <inttypes.h>
#include <stdlib.h>

/* An absent chunk's piece is delivered from this many bytes of the fill value, over and over. */
#define FILL_BYTES (4 * KIB)

/* Where we keep no chunks, a smaller read is better served by HDF5's cache. */
#define LARGE_READ_BYTES (256 * KIB)

/* A chunk that is read whole is seldom read again, and a copy in the cache would only slow the read. */
static bool is_partial(const struct grid *grid, const struct piece *piece)
{
    return piece->bytes < grid->chunk_bytes &&
           (piece->bytes == grid->element_bytes ||
            piece->bytes < grid_elements_inside(grid, piece->chunk, grid->extent) * grid->element_bytes);
}

/*
 * Lists the stored chunks. HDF5's own read looks up just those that this rank has selected, in this order; a
 * collective one does so whatever it has cached.
 */
static bool locate(struct reading *reading, bool collective, struct failure *failure)
{
    struct pieces *pieces = &reading->request->pieces;

    reading->wanted = arena_allocate(&pieces->arena, pieces->count * sizeof *reading->wanted, failure);
    for (size_t i = 0; i < pieces->count && reading->wanted; i++) {
        const struct piece *piece = &pieces->items[i];
        struct extent extent;
        bool recent;
        if (!file_reads_locate(reading->dataset, piece->chunk, !collective, &extent, &recent, failure))
            return false;
        if (extent.bytes > 0)
            reading->wanted[reading->wanted_count++] = (struct wanted_chunk){
                piece->chunk, extent, piece,
                .is_worth_keeping = recent || is_partial(&reading->dataset->grid, piece)};
    }
    reading->dataset->has_had_chunks |= reading->wanted_count > 0;
    return reading->wanted;
}

/* For the pieces whose chunks are absent. */
static bool deliver_fill(struct reading *reading, struct failure *failure)
{
    const struct dataset *dataset = reading->dataset;
    struct pieces *pieces = &reading->request->pieces;
    const struct wanted_chunk *stored = reading->wanted;

    if (reading->wanted_count == pieces->count || dataset->skips_absent_chunks)
        return true;
    const uint64_t elements = smaller(divide_up(FILL_BYTES, dataset->grid.element_bytes),
                                      reading->request->bytes / dataset->grid.element_bytes);
    void *values = arena_allocate(&pieces->arena, elements * dataset->grid.element_bytes, failure);
    if (values)
        dataset_fill_elements(dataset, true, values, elements);

    for (const struct piece *piece = pieces->items; piece < pieces->items + pieces->count && !failure->failed;
         piece++) {
        if (stored < reading->wanted + reading->wanted_count && stored->piece == piece) {
            stored++;
            continue;
        }
        const struct axis axes[] = {layout_plain_axis(divide_up(piece->in_chunk->elements, elements), 0),
                                    layout_plain_axis(elements, 1)};
        struct strided_layout repeated;
        struct piece filled = *piece;
        layout_from_axes(&repeated, axes, COUNT_OF(axes));
        repeated.layout.elements = piece->in_chunk->elements;
        filled.in_chunk = &repeated.layout;
        filled.chunk_origin = 0;
        request_deliver(reading->request, &filled, values, failure);
    }
    return !failure->failed;
}

/*
 * A dataset that has never had a chunk is read by other rules than an absent chunk is: its fill value skips
 * the transform, covers whole elements, and is an error if undefined. HDF5 does not tell which it is.
 */
static bool may_be_read_as_empty(const struct reading *reading)
{
    return !reading->dataset->has_had_chunks && reading->request->pieces.count > 0 &&
           (reading->request->conversion.needed || reading->dataset->skips_absent_chunks);
}

/* Without a cache of ours: true if the read uses most of what it decodes, and HDF5's cache would not have it.
 */
static bool beats_hdf5_cache(struct dataset *dataset, const struct request *request)
{
    const struct pieces *pieces = &request->pieces;
    uint64_t inside_bytes = 0;
    size_t new_chunks = 0;

    for (const struct piece *piece = pieces->items; piece < pieces->items + pieces->count; piece++)
        inside_bytes += grid_elements_inside(&dataset->grid, piece->chunk, dataset->grid.extent) *
                        dataset->grid.element_bytes;
    if (request->bytes < larger(LARGE_READ_BYTES, inside_bytes / 4 * 3))
        return false;
    for (size_t i = 0; i < pieces->count; i++)
        new_chunks += dataset_meet_chunk(dataset, pieces->items[i].chunk);
    return new_chunks > pieces->count / 2 || pieces->count > dataset_chunks_in_hdf5_cache(dataset);
}

/*
 * Local. Delivers all that needs no stored chunk. Gives the log's word for why the read is left to HDF5, or
 * NULL. HDF5 is the judge of arguments that we cannot take, and has its own words for them.
 */
static const char *prepare(struct reading *reading, const struct arguments *arguments, bool collective,
                           struct failure *failure)
{
    struct request *request = reading->request;

    reading->dataset->file->engine->chunk_cache.read++;
    if (!request_open(request, reading->dataset, arguments, TO_MEMORY, &(struct failure){0}))
        return "arguments";
    if (!collective && !reading->dataset->keeps_chunks && !beats_hdf5_cache(reading->dataset, request))
        return "hdf5-cache";
    const size_t pieces = request->pieces.count;
    if (overlay_take_pending(reading->dataset, request, failure) && locate(reading, collective, failure)) {
        if (request->pieces.count == pieces && may_be_read_as_empty(reading))
            return "nothing-stored";
        deliver_fill(reading, failure);
    }
    if (failure->failed)
        reading->wanted_count = 0;
    return NULL;
}

/* Gives whether the ranks shared out the decoding. */
static bool decode_together(struct reading *reading, struct failure *failure)
{
    struct file *file = reading->dataset->file;
    uint64_t chunk_nanoseconds;
    const uint64_t nanoseconds = shared_read_estimate(reading, &chunk_nanoseconds);
    const struct read_votes agreed = file_reads_meet(file, reading->dataset, nanoseconds, chunk_nanoseconds);
    const bool shared = agreed.same_dataset && shared_read_try(reading, &agreed, failure);

    if (!shared && !failure->failed && !reading->dataset->needs_hdf5_filters)
        decode_step_run(reading, reading->wanted, reading->wanted_count, failure);
    if (agreed.same_dataset)
        team_agree(&file->team, failure);
    return shared;
}

/* Gives the log's word for why HDF5 may succeed where we have failed, or NULL. */
static const char *second_chance(const struct dataset *dataset, hid_t transfer_list, bool collective,
                                 const struct failure *failure)
{
    if (failure_is(failure, FAILURE_NO_MEMORY)) {
        engine_release_reading(dataset->file->engine);
        return "out-of-memory";
    }
    if (transfer_list_forgives_damage(transfer_list))
        return "damage-forgiven";
    if (collective)
        return NULL;
    return failure_is(failure, FAILURE_UNSUPPORTED) ? "nothing-stored" : "undecodable";
}

/* Where a read's own figures start from. */
struct mark {
    uint64_t nanoseconds, chunks_decoded, cache_hits, bytes_moved;
};

static struct mark mark_start(const struct read_tally *tally)
{
    return (struct mark){clock_nanoseconds(), tally->chunks_decoded, tally->cache_hits, tally->bytes_moved};
}

static void record_forwarded(const struct dataset *dataset, const char *reason)
{
    dataset->tally->reading.forwarded_reads++;
    LOG(LOG_READ, "dataset=%s step=forward reason=%s", dataset->label, reason);
}

static void record(const struct reading *reading, bool shared, struct mark mark)
{
    const char *label = reading->dataset->label;
    struct read_tally *tally = &reading->dataset->tally->reading;
    const double seconds = clock_lap(&mark.nanoseconds);

    tally->reads++;
    tally->shared_reads += shared;
    tally->bytes_out += reading->request->bytes;
    tally->seconds += seconds;
    LOG(LOG_READ,
        "dataset=%s step=done mode=%s bytes=%" PRIu64 " decoded=%" PRIu64 " cached=%" PRIu64
        " moved_bytes=%" PRIu64 " microseconds=%.0f",
        label, shared ? "shared" : "alone", reading->request->bytes,
        tally->chunks_decoded - mark.chunks_decoded, tally->cache_hits - mark.cache_hits,
        tally->bytes_moved - mark.bytes_moved, seconds * 1e6);
}

/* HDF5 gives the fill value sooner than we can find that a chunk is absent, so after many such reads it gets
 * most. */
static bool takes_turn_of_absent(struct dataset *dataset)
{
    if (dataset->reads_to_skip == 0)
        return false;
    dataset->reads_to_skip--;
    return true;
}

static void note_absent(struct dataset *dataset, bool all_absent)
{
    enum { MISSES_PER_SKIP = 8, MOST_SKIPS = 63 };

    dataset->absent_reads = all_absent ? dataset->absent_reads + 1 : 0;
    dataset->reads_to_skip = (unsigned)smaller(dataset->absent_reads / MISSES_PER_SKIP, MOST_SKIPS);
}

bool read_is_left_to_hdf5(struct dataset *dataset, const struct arguments *arguments)
{
    const bool skips = takes_turn_of_absent(dataset);
    const char *reason = NULL;

    if (dataset->needs_hdf5_filters)
        reason = "no-codec";
    else if ((skips || !dataset->keeps_chunks) && !request_may_reach(dataset, arguments, LARGE_READ_BYTES))
        reason = dataset->keeps_chunks ? "nothing-stored" : "hdf5-cache";
    if (reason)
        record_forwarded(dataset, reason);
    return reason;
}

enum read_outcome read_dataset(struct dataset *dataset, const struct arguments *arguments, bool collective,
                               struct failure *failure)
{
    const bool watched = dataset->file->settings.report.wanted || log_enabled(LOG_READ);
    const struct mark mark = watched ? mark_start(&dataset->tally->reading) : (struct mark){0};
    struct request request;
    struct reading reading = {dataset, &request, .filter = {.dataset = dataset}};
    bool shared = false;

    const char *reason = prepare(&reading, arguments, collective, failure);
    note_absent(dataset, dataset->file->read_only && reading.wanted_count == 0);
    if (collective)
        shared = decode_together(&reading, failure);
    else if (!failure->failed && !reason)
        decode_step_run(&reading, reading.wanted, reading.wanted_count, failure);
    if (failure->failed)
        reason = second_chance(dataset, arguments->transfer_list, collective, failure);
    else if (!reason && !shared && dataset->needs_hdf5_filters)
        reason = "no-codec";

    if (reason)
        record_forwarded(dataset, reason);
    else if (watched && !failure->failed)
        record(&reading, shared, mark);
    chunk_filter_close(&reading.filter);
    request_close(&request);
    return reason ? READ_LEFT_TO_HDF5 : failure->failed ? READ_FAILED : READ_DONE;
}
