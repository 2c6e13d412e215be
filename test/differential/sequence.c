#include "sequence.h"

#include "bypass.h"
#include "collectives.h"
#include "story.h"
#include "witness.h"

bool has_dataset(const struct sequence *sequence, bool (*is_wanted)(const struct dataset *))
{
    for (unsigned i = 0; i < drawn_datasets(sequence); i++)
        if (is_wanted(&sequence->datasets[i]))
            return true;
    return false;
}

bool takes_writes(const struct sequence *sequence, const struct dataset *dataset)
{
    return !sequence->serial || dataset->hdf5_may_rewrite;
}

bool takes_lone_writes(const struct sequence *sequence, const struct dataset *dataset)
{
    if (sequence->serial)
        return takes_writes(sequence, dataset);
    return sequence->defers_all || dataset->plain || dataset->rule.defer || dataset->rule.pipeline;
}

/* h5sluice may enlarge a cache, and has to see a call to make up for that. */
bool is_never_cached(const struct sequence *sequence, const struct dataset *dataset)
{
    const size_t chunk_bytes = product(dataset->dimensions, dataset->chunk) * H5Tget_size(dataset->type);
    const bool has_other_chunks = dataset->contiguous || *dataset->rule.chunk;

    return sequence->serial &&
           sequence->chunk_cache_bytes < (bypass_is_on || has_other_chunks ? 1 : chunk_bytes);
}

bool pick_dataset(struct sequence *sequence, dataset_test *test, unsigned *index)
{
    const unsigned first = dice_below(&sequence->dice, sequence->dataset_count);

    for (unsigned i = 0; i < sequence->dataset_count; i++) {
        *index = (first + i) % sequence->dataset_count;
        if (test(sequence, &sequence->datasets[*index]))
            return true;
    }
    return false;
}

hid_t pick_handle(const struct sequence *sequence, struct dice *dice, unsigned index)
{
    return sequence->handles[index][dice_below(dice, HANDLES)];
}

/* COMPRESS also defers a dataset whose own pipeline happens to be the same. */
bool may_defer(const struct sequence *sequence)
{
    return !sequence->serial &&
           (sequence->defers_all || *sequence->pipeline || sequence->has_rules || sequence->in_background);
}

void synchronise(const struct sequence *sequence)
{
    if (is_reference(sequence))
        return;
    witness_check_collectives(sequence);
    const char *difference = collectives_compare();

    if (difference)
        story_fail("the ranks used HDF5 differently: %s", difference);
}

void order(struct sequence *sequence, bool collective)
{
    if (may_defer(sequence) && sequence->unordered && !(collective && sequence->patient))
        synchronise(sequence);
    sequence->unordered = true;
}
