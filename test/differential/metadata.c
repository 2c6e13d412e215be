#include "metadata.h"

#include "collectives.h"
#include "story.h"

static void fix_cache_size(H5AC_cache_config_t *config, size_t bytes)
{
    config->set_initial_size = true;
    config->initial_size = config->min_size = config->max_size = bytes;
    config->incr_mode = H5C_incr__off;
    config->flash_incr_mode = H5C_flash_incr__off;
    config->decr_mode = H5C_decr__off;
}

void metadata_draw(struct sequence *sequence, hid_t access)
{
    /* A node of a chunk index takes up to a few KiB, so these hold from one node to a small file's all. */
    static const size_t cache_sizes[] = {2 << 10, 8 << 10, 16 << 10, 64 << 10};
    static const size_t thresholds[] = {512, 2 << 10, 4 << 10, 16 << 10};
    struct dice *dice = &sequence->dice;
    H5AC_cache_config_t config = {.version = H5AC__CURR_CACHE_CONFIG_VERSION};
    bool small_cache = dice_one_in(dice, 5), low_threshold = dice_one_in(dice, small_cache ? 2 : 6);
    bool collective_writes = dice_one_in(dice, 3);

    MUST(H5Pget_mdc_config(access, &config));
    if (small_cache)
        fix_cache_size(&config, PICK(dice, cache_sizes));
    if (low_threshold)
        config.dirty_bytes_threshold = PICK(dice, thresholds);
    sequence->collective_metadata = dice_one_in(dice, 3);
    sequence->may_evict = small_cache || sequence->crowd.is_large;
    sequence->may_pass_threshold = low_threshold || sequence->crowd.is_large;
    sequence->caches_differ = false;

    /*
     * If rank 0 writes all metadata, it makes room in a full cache by itself. It then evicts what the others
     * keep, and inside a collective H5Dwrite it calls MPI_File_set_view alone. HDF5 hangs on either.
     */
    if (dice_one_in(dice, 3) && !sequence->may_evict)
        config.metadata_write_strategy = H5AC_METADATA_WRITE_STRATEGY__PROCESS_0_ONLY;
    story_tell(
        "      metadata: cache %zu, dirty threshold %zu, strategy %d, collective reads %d and writes %d",
        config.initial_size, config.dirty_bytes_threshold, config.metadata_write_strategy,
        sequence->collective_metadata, collective_writes);

    if (is_parallel(sequence)) {
        MUST(H5Pset_mdc_config(access, &config));
        MUST(H5Pset_all_coll_metadata_ops(access, sequence->collective_metadata));
        MUST(H5Pset_coll_metadata_write(access, collective_writes));
    }
}

void metadata_settle(const struct sequence *sequence)
{
    if (sequence->may_pass_threshold && is_parallel(sequence))
        MUST(H5Aexists(sequence->file, "absent"));
}

bool metadata_let_ranks_differ(struct sequence *sequence)
{
    /*
     * Lookups that differ make the caches evict different entries. When HDF5 next reads an object header
     * collectively, as H5Dset_extent always does, a rank that has kept it and one that has not broadcast
     * different sizes: MPI_ERR_TRUNCATE, or a hang.
     */
    if (sequence->may_evict && sequence->ranks > 1)
        return false;

    metadata_settle(sequence);
    sequence->caches_differ = true;
    return true;
}

void metadata_note_cache(const struct sequence *sequence)
{
    size_t bytes = 0;
    double hit_rate = 0;

    if (!is_parallel(sequence) || sequence->caches_differ || sequence->alone)
        return;

    /* HDF5 does not tell the number of lookups. But once one has missed, each further one moves the rate. */
    MUST(H5Fget_mdc_hit_rate(sequence->file, &hit_rate));
    MUST(H5Fget_mdc_size(sequence->file, NULL, NULL, &bytes, NULL));
    collectives_note("cache hits in 10^12 lookups", (int64_t)(hit_rate * 1e12));
    collectives_note("bytes in the cache", (int64_t)bytes);
}
