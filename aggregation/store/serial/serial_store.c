#include "aggregation/store/serial/serial_store.h"

#include "aggregation/engine/memory_file.h"
#include "support/hdf5/error_stack.h"
#include "support/log.h"

#include <inttypes.h>
#include <stdlib.h>

struct placing {
    const struct dataset *dataset;
    const struct schedule *schedule;
};

/* H5Dget_chunk_storage_size fails for an absent chunk, and gives 0 for any while there is no index. */
static enum chunk_state probe(hid_t dataset, const uint64_t *corner, uint64_t *bytes)
{
    *bytes = 0;
    if (h5.Dget_chunk_storage_size(dataset, corner, bytes) >= 0)
        return *bytes > 0 ? CHUNK_STORED : CHUNK_WITHOUT_INDEX;
    *bytes = 0;
    return real_hdf5_failed_in("get_chunk_storage_size") ? CHUNK_ABSENT : CHUNK_UNKNOWN;
}

enum chunk_state serial_store_probe(const struct dataset *dataset, uint64_t chunk)
{
    uint64_t corner[MAX_DIMENSIONS], bytes;

    grid_corner(&dataset->grid, chunk, corner);
    return probe(dataset->id, corner, &bytes);
}

static bool measure(const struct dataset *dataset, uint64_t chunk, struct extent *extent,
                    struct failure *failure)
{
    uint64_t corner[MAX_DIMENSIONS], bytes;

    grid_corner(&dataset->grid, chunk, corner);
    const enum chunk_state state = probe(dataset->id, corner, &bytes);
    *extent = (struct extent){.bytes = (uint32_t)bytes};
    dataset->file->failed_lookups += state == CHUNK_UNKNOWN;
    if (state == CHUNK_WITHOUT_INDEX)
        return FAILURE_AS(failure, FAILURE_UNSUPPORTED,
                          "only HDF5 knows what a dataset without an index holds");
    return (state != CHUNK_UNKNOWN || real_hdf5_check(-1, "looking up a chunk", failure)) &&
           (bytes <= UINT32_MAX || FAILURE(failure, "chunk %" PRIu64 " has %" PRIu64 " bytes", chunk, bytes));
}

static bool read_with_mask(const struct dataset *dataset, uint64_t chunk, struct extent *extent, void *out,
                           struct failure *failure)
{
    uint64_t corner[MAX_DIMENSIONS];

    grid_corner(&dataset->grid, chunk, corner);
    return real_hdf5_check(real_hdf5_read_chunk(dataset->id, corner, &extent->mask, out, extent->bytes),
                           "reading a chunk", failure);
}

bool serial_store_evict(const struct dataset *dataset, uint64_t chunk)
{
    struct extent extent;

    if (!measure(dataset, chunk, &extent, NULL) || extent.bytes == 0)
        return false;
    void *unwanted = malloc(extent.bytes);
    if (unwanted)
        read_with_mask(dataset, chunk, &extent, unwanted, NULL);
    free(unwanted);
    return true;
}

/* H5Dwrite_chunk checks the rest, but some versions cut a size to 32 bits. */
static bool check_size(const struct dataset *dataset, uint64_t bytes, struct failure *failure)
{
    (void)dataset;
    return bytes <= UINT32_MAX ||
           FAILURE(failure, "a filtered chunk has %" PRIu64 " bytes, which is 4 GiB or more", bytes);
}

static struct placing *begin(const struct dataset *dataset, struct schedule *schedule,
                             struct failure *failure)
{
    struct placing *placing = failure->failed ? NULL : failure_calloc(failure, 1, sizeof *placing);

    if (placing)
        *placing = (struct placing){dataset, schedule};
    return placing;
}

static void find(struct placing *placing, struct failure *failure)
{
    (void)failure;
    for (size_t i = 0; i < placing->schedule->chunk_count; i++)
        placing->schedule->placements[i].old = (struct extent){0};
}

static bool place(struct placing *placing, size_t round, struct failure *failure)
{
    (void)placing, (void)round;
    return !failure->failed;
}

/*
 * After a failed write HDF5 remembers the chunk's place, which its index lacks, and would not enter a second
 * write of the same size. It remembers only one chunk, so a look at another makes it forget.
 */
static bool write_chunk(const struct dataset *dataset, const struct placement *placement, const void *bytes,
                        struct failure *failure)
{
    const struct extent *fresh = &placement->fresh;
    uint64_t corner[MAX_DIMENSIONS];

    grid_corner(&dataset->grid, placement->chunk, corner);
    if (real_hdf5_check(h5.Dwrite_chunk(dataset->id, H5P_DEFAULT, fresh->mask, corner, fresh->bytes, bytes),
                        "writing a chunk", failure))
        return true;
    error_stack_keep();
    serial_store_evict(dataset, placement->chunk == 0);
    return false;
}

static void write_round(struct placing *placing, size_t round, const unsigned char *stored,
                        struct failure *failure)
{
    const struct placements own = schedule_part(placing->schedule, 0, round);
    uint64_t bytes = 0;

    for (const struct placement *placement = own.items; placement < own.items + own.count; placement++) {
        if (!write_chunk(placing->dataset, placement, stored + placement->stored_offset, failure))
            return;
        bytes += placement->fresh.bytes;
    }
    LOG(LOG_IO, "dataset=%s round=%zu strategy=serial chunks=%zu bytes=%" PRIu64, placing->dataset->label,
        round, own.count, bytes);
}

static bool end(struct placing *placing)
{
    free(placing);
    return true;
}

static void after_write(const struct dataset *dataset, bool wrote, struct failure *failure)
{
    (void)dataset, (void)wrote, (void)failure;
}

const struct store serial_store = {
    .check_size = check_size,
    .begin = begin,
    .find = find,
    .place = place,
    .write = write_round,
    .end = end,
    .after_write = after_write,
    .measure = measure,
    .read_with_mask = read_with_mask,
};

/* Two chunks of two bytes, which the shuffle leaves as they are. */
static bool behaves(hid_t dataset, hid_t space)
{
    const uint64_t first = 0, second = 2, one = 1;
    unsigned char values[] = {1, 2, 3, 4};
    uint64_t bytes;

    h5.Sselect_hyperslab(space, H5S_SELECT_SET, &second, NULL, &one, NULL);
    const bool lookup_stores_cached =
        h5.Dwrite(dataset, *h5.byte_type, space, space, H5P_DEFAULT, values) >= 0 &&
        probe(dataset, &second, &bytes) == CHUNK_STORED;
    const bool tells_absent = probe(dataset, &first, &bytes) == CHUNK_ABSENT;

    h5.Sselect_hyperslab(space, H5S_SELECT_SET, &first, NULL, &one, NULL);
    const bool write_replaces_cached =
        h5.Dwrite(dataset, *h5.byte_type, space, space, H5P_DEFAULT, values) >= 0 &&
        h5.Dwrite_chunk(dataset, H5P_DEFAULT, 0, &first, 2, values + 2) >= 0 &&
        h5.Dread(dataset, *h5.byte_type, space, space, H5P_DEFAULT, values) >= 0 && values[0] == values[2];
    return lookup_stores_cached && tells_absent && write_replaces_cached;
}

bool serial_store_try(struct failure *failure)
{
    const hid_t file = memory_file_open(NULL, 0, failure);
    const hid_t list = h5.Pcreate(*h5.dataset_create), space = h5.Screate_simple(1, &(uint64_t){4}, NULL);

    h5.Pset_chunk(list, 1, &(uint64_t){2});
    h5.Pset_filter(list, FILTER_SHUFFLE, H5Z_FLAG_OPTIONAL, 0, NULL);
    const hid_t dataset = h5.Dcreate_anon(file, *h5.byte_type, space, list, H5P_DEFAULT);
    const bool passed = dataset >= 0 && behaves(dataset, space);
    real_hdf5_release(dataset);
    real_hdf5_release(space);
    real_hdf5_release(list);
    real_hdf5_release(file);
    return passed ||
           FAILURE_AS(
               failure, FAILURE_UNSUPPORTED,
               "this version of HDF5 is untested, and its direct chunk calls do not work as h5sluice needs");
}
