#include "sequence.h"

#include "compare.h"
#include "file.h"
#include "steps.h"
#include "story.h"

#include <inttypes.h>

int sequence_ranks(uint64_t seed, int job_ranks)
{
    static const int choices[] = {1, 1, 2, 2, 2, 2, 2, 2, 3, 3, 3, 3, 4, 4, 5, MAX_RANKS};
    struct dice dice = {~seed};
    int ranks = PICK(&dice, choices);

    return ranks < job_ranks ? ranks : job_ranks;
}

static void step_resize(struct sequence *sequence)
{
    struct dice *dice = &sequence->dice;
    unsigned index = dice_below(dice, sequence->dataset_count);
    struct dataset *dataset = &sequence->datasets[index];
    hid_t handle = sequence->handles[index][dice_below(dice, HANDLES)];
    bool may_shrink = dice_one_in(dice, 2);

    H5D_alloc_time_t allocation_time;

    /* HDF5 rewrites the chunks that a shrink cuts, and unfiltered edge chunks that stop being edges. */
    if (sequence->serial && !dataset->hdf5_may_rewrite && (may_shrink || dataset->edges_unfiltered))
        return;

    /* Serial HDF5 fails to grow past unfiltered edge chunks when it has stored no chunk yet. */
    MUST(H5Pget_alloc_time(dataset->creation, &allocation_time));
    bool may_grow =
        !sequence->serial || !dataset->edges_unfiltered || allocation_time == H5D_ALLOC_TIME_EARLY;

    for (int d = 0; d < dataset->dimensions; d++) {
        hsize_t *length = &dataset->extent[d];

        if (may_shrink && dice_below(dice, dataset->dimensions + 1) < 2)
            *length = dice_between(dice, dice_one_in(dice, 8) ? 0 : (*length + 1) / 2, *length);
        else if (may_grow && !dice_one_in(dice, 4))
            *length = dice_between(dice, *length, dataset->limit[d]);
    }

    /* Serial HDF5 leaves the index of a one-chunk dataset pointing at the chunk that a shrink to nothing
     * freed. */
    if (memcmp(dataset->limit, dataset->chunk, dataset->dimensions * sizeof *dataset->chunk) == 0)
        for (int d = 0; d < dataset->dimensions; d++)
            dataset->extent[d] += dataset->extent[d] == 0;
    story_tell("resize %s", dataset->name);
    story_tell_sizes("extent", dataset->dimensions, dataset->extent);
    if (takes_part(sequence))
        MUST(H5Dset_extent(handle, dataset->extent));
}

static void step_flush(struct sequence *sequence)
{
    story_tell("flush");
    if (takes_part(sequence))
        MUST(H5Fflush(sequence->file, H5F_SCOPE_GLOBAL));
}

/* Opening and closing a dataset that is open already is not collective, so only some ranks do it. */
static void step_replace_handle(struct sequence *sequence)
{
    unsigned index = dice_below(&sequence->dice, sequence->dataset_count);
    uint64_t chosen = dice_next(&sequence->dice);
    hid_t *handle = &sequence->handles[index][1];

    story_tell("replace a handle");
    if (takes_part(sequence) && (sequence->collective_metadata || chosen >> sequence->rank & 1)) {
        MUST(H5Idec_ref(*handle));
        *handle = MUST(H5Dopen2(sequence->file, sequence->datasets[index].name, H5P_DEFAULT));
    }
}

static void step_kill(struct sequence *sequence)
{
    step_flush(sequence);
    step_write_in_vain(sequence);
    story_tell("kill");
    file_survive_kill(sequence);
}

static void take_step(struct sequence *sequence)
{
    static const struct {
        void (*take)(struct sequence *);
        unsigned weight, deferred_weight;
    } steps[] = {
        {step_write_together, 10, 4}, {step_read, 5, 6},
        {step_resize, 4, 4},          {step_flush, 1, 1},
        {file_reopen, 2, 1},          {step_replace_handle, 1, 1},
        {step_write_unevenly, 0, 4},  {step_write_in_turns, 0, 3},
        {step_write_chunks, 0, 2},    {step_kill, 0, 1},
    };
    enum { HEAVIEST = 10 };

    /* A serial stretch is short, because it tests nothing by itself. */
    if (sequence->serial && dice_one_in(&sequence->dice, 4)) {
        file_reopen(sequence);
        return;
    }
    for (;;) {
        uint64_t i = dice_below(&sequence->dice, COUNT_OF(steps));

        if (dice_below(&sequence->dice, HEAVIEST) <
            (sequence->deferred ? steps[i].deferred_weight : steps[i].weight)) {
            steps[i].take(sequence);
            return;
        }
    }
}

void sequence_play(struct sequence *sequence)
{
    static const H5F_libver_t formats[] = {H5F_LIBVER_EARLIEST, H5F_LIBVER_V18, H5F_LIBVER_V110,
                                           H5F_LIBVER_LATEST};
    struct dice *dice = &sequence->dice;

    *dice = (struct dice){scramble(sequence->seed)};
    sequence->rank = is_reference(sequence) ? 0 : rank_in(sequence->team);
    snprintf(sequence->path, sizeof sequence->path, "%s/%" PRIu64 ".h5", sequence->folder, sequence->seed);
    sequence->may_defer = dice_below(dice, 5) < 2 || sequence->real_kill;
    sequence->only_zlib = dice_one_in(dice, 2);
    sequence->oldest_format = PICK(dice, formats);
    sequence->dataset_count = dice_one_in(dice, 3) ? dice_between(dice, 2, MAX_DATASETS) : 1;
    story_tell("%d ranks, format %d, only zlib %d", sequence->ranks, sequence->oldest_format,
               sequence->only_zlib);
    for (unsigned i = 0; i < sequence->dataset_count; i++)
        dataset_draw(&sequence->datasets[i], dice, i);

    file_create(sequence);
    step_write_together(sequence);
    for (uint64_t left = dice_between(dice, 2, 12); !sequence->killed && (left > 0 || sequence->real_kill);
         left -= left > 0)
        take_step(sequence);
    if (is_reference(sequence))
        compare_files(sequence);
    file_close(sequence);

    for (int rank = 0; rank < MAX_RANKS; rank++)
        EXPECT(!sequence->reads[rank] || fclose(sequence->reads[rank]) == 0);
    for (unsigned i = 0; i < sequence->dataset_count; i++)
        dataset_release(&sequence->datasets[i]);
}
