#include "play.h"

#include "bypass.h"
#include "chunks.h"
#include "compare.h"
#include "detours.h"
#include "file.h"
#include "metadata.h"
#include "objects.h"
#include "rules.h"
#include "steps.h"
#include "story.h"
#include "switches.h"
#include "witness.h"

#include <inttypes.h>

int play_ranks(uint64_t seed, int job_ranks)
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

    if (dataset->contiguous)
        return;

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
    if (*dataset->rule.chunk || dataset_is_one_chunk(dataset))
        for (int d = 0; d < dataset->dimensions; d++)
            dataset->extent[d] += dataset->extent[d] == 0;
    story_tell("resize %s", dataset->name);
    story_tell_sizes("extent", dataset->dimensions, dataset->extent);
    if (takes_part(sequence))
        MUST(REACH(H5Dset_extent)(handle, dataset->extent));
}

static void step_flush(struct sequence *sequence)
{
    story_tell("flush");
    if (takes_part(sequence))
        MUST(REACH(H5Fflush)(sequence->file, H5F_SCOPE_GLOBAL));
}

/* As a restart does. The write then meets a chunk index that no rank has loaded. */
static void step_reopen_and_rewrite(struct sequence *sequence)
{
    file_reopen(sequence);
    step_write_and_read_back(sequence);
}

static void step_read_read_only(struct sequence *sequence)
{
    file_reopen_read_only(sequence);
    for (int left = 4; left > 0; left--)
        (dice_one_in(&sequence->dice, 5) ? step_read_unevenly : step_read_if_routed)(sequence);
    metadata_note_cache(sequence);
    file_reopen(sequence);
}

/* The flush is for the metadata. No deferred write that has returned needs one. */
static void step_kill(struct sequence *sequence)
{
    if (sequence->in_background)
        return;
    step_flush(sequence);
    if (dice_one_in(&sequence->dice, 2))
        step_defer_together(sequence);
    step_write_unevenly(sequence);
    story_tell("kill");
    file_survive_kill(sequence);
}

/* The newer formats mark a file that is open, and HDF5 refuses a copy of it. */
static void step_flush_and_abandon(struct sequence *sequence)
{
    if (sequence->oldest_format >= H5F_LIBVER_V110 || sequence->real_kill)
        return;
    step_flush(sequence);
    story_tell("kill");
    file_survive_kill(sequence);
}

typedef void step(struct sequence *sequence);

static step *draw_step(struct sequence *sequence)
{
    enum kind { COLLECTIVE, DEFERRING, SERIAL, KINDS };
    enum { HEAVIEST = 8 };
    static const struct {
        step *take;
        unsigned weights[KINDS];
    } steps[] = {
        {step_write_together, {8, 4, 4}},
        {step_write_and_read_back, {2, 1, 2}},
        {step_write_unevenly, {0, 4, 3}},
        {step_write_in_turns, {0, 3, 2}},
        {step_read, {4, 5, 3}},
        {step_read_around_write, {2, 2, 2}},
        {step_read_unevenly, {1, 1, 0}},
        {step_read_read_only, {1, 1, 1}},
        {step_write_chunks, {0, 2, 3}},
        {step_read_chunk, {1, 2, 2}},
        {step_locate_chunk, {0, 1, 1}},
        {step_resize, {4, 4, 6}},
        {crowd_step, {3, 3, 2}},
        {step_replace_handle, {1, 1, 1}},
        {step_switch_file_handle, {1, 1, 2}},
        {step_replace_by_new, {1, 1, 2}},
        {step_replace_by_copy, {2, 2, 3}},
        {step_use_alias, {0, 0, 3}},
        {step_fork, {0, 0, 1}},
        {step_flush, {1, 1, 1}},
        {file_reopen, {1, 1, 0}},
        {step_reopen_and_rewrite, {2, 1, 2}},
        {step_kill, {0, 1, 0}},
        {step_flush_and_abandon, {0, 0, 1}},
    };
    unsigned index;
    const enum kind kind = sequence->serial                                    ? SERIAL
                           : pick_dataset(sequence, takes_lone_writes, &index) ? DEFERRING
                                                                               : COLLECTIVE;

    if (sequence->serial && !sequence->all_serial && dice_one_in(&sequence->dice, 4))
        return file_reopen;
    for (;;) {
        uint64_t i = dice_below(&sequence->dice, COUNT_OF(steps));

        if (dice_below(&sequence->dice, HEAVIEST) < steps[i].weights[kind])
            return steps[i].take;
    }
}

static void pause_error_stack(bool pause)
{
#if H5_VERSION_GE(1, 14, 5)
    MUST((pause ? H5Epause_stack : H5Eresume_stack)(H5E_DEFAULT));
#else
    (void)pause;
#endif
}

static void take_step(struct sequence *sequence)
{
    const bool paused = dice_one_in(&sequence->dice, 6);

    bypass_is_on =
        sequence->serial && dice_one_in(&sequence->dice, 5) && !has_dataset(sequence, dataset_is_rounded);
    story_tell("--- error stack paused %d, through dlsym %d", paused, bypass_is_on);
    if (paused)
        pause_error_stack(true);
    draw_step(sequence)(sequence);
    if (paused)
        pause_error_stack(false);
    bypass_is_on = false;
}

/* Half of the files have the chunk indices of 1.10, in any of the versions that this HDF5 knows. */
static void draw_formats(struct sequence *sequence)
{
    struct dice *dice = &sequence->dice;
    H5F_libver_t oldest = dice_one_in(dice, 2) ? dice_between(dice, H5F_LIBVER_EARLIEST, H5F_LIBVER_V18)
                                               : dice_between(dice, H5F_LIBVER_V110, H5F_LIBVER_LATEST);
    H5F_libver_t least_newest = H5F_LIBVER_V18;

    for (unsigned i = 0; i < drawn_datasets(sequence); i++)
        if (sequence->datasets[i].edges_unfiltered)
            least_newest = H5F_LIBVER_V110;
    sequence->oldest_format = oldest;
    sequence->newest_format =
        dice_between(dice, oldest > least_newest ? oldest : least_newest, H5F_LIBVER_LATEST);
    story_tell("formats %d to %d", sequence->oldest_format, sequence->newest_format);
}

static void draw_dataset(struct sequence *sequence, unsigned index)
{
    enum { MOST_STEPS_IF_HUGE = 3 };
    struct dice *dice = &sequence->dice;
    struct dataset *dataset = &sequence->datasets[index];
    const bool plain =
        *sequence->pipeline ? !dice_one_in(dice, 3) : sequence->has_rules && dice_one_in(dice, 4);

    dataset_draw(dataset, dice, index, plain, sequence->all_serial);
    while (sequence->all_serial && !dataset->hdf5_may_rewrite) {
        dataset_release(dataset);
        dataset_draw(dataset, dice, index, plain, true);
    }
    if (sequence->has_rules)
        rules_draw(sequence, dataset);
    if (dataset->huge && index < sequence->dataset_count && sequence->steps_left > MOST_STEPS_IF_HUGE)
        sequence->steps_left = MOST_STEPS_IF_HUGE;
    if (dataset_most_bytes(dataset) < sequence->compress_min_bytes)
        sequence->compress_min_bytes = dataset_most_bytes(dataset);

    /* In a dataset of a serial stretch, each rank's independent write would allocate chunks of its own. */
    if (sequence->alone && !sequence->all_serial)
        MUST(H5Pset_alloc_time(dataset->unfiltered_creation, H5D_ALLOC_TIME_EARLY));
}

static void begin(struct sequence *sequence, unsigned file_index, unsigned file_count)
{
    enum { MOST_STEPS = 12 };
    struct dice *dice = &sequence->dice;

    snprintf(sequence->path, sizeof sequence->path, "%s/%" PRIu64 "%c.h5", sequence->folder, sequence->seed,
             (char)('a' + file_index));
    switches_draw_for_file(sequence);
    sequence->dataset_count = dice_one_in(dice, 2) ? dice_between(dice, 2, MAX_DATASETS) : 1;
    sequence->steps_left = dice_between(dice, 2, MOST_STEPS / file_count);
    for (unsigned i = 0; i < drawn_datasets(sequence); i++)
        draw_dataset(sequence, i);
    draw_formats(sequence);
    crowd_draw(&sequence->crowd, dice, sequence->ranks);

    file_create(sequence);
    step_write_together(sequence);
    crowd_step(sequence);
}

static void end(struct sequence *sequence)
{
    if (is_reference(sequence))
        compare_files(sequence);
    bypass_is_on = sequence->serial && dice_one_in(&sequence->dice, 5);
    story_tell("close, through dlsym %d", bypass_is_on);
    file_close(sequence);
    bypass_is_on = false;

    for (int rank = 0; rank < MAX_RANKS; rank++)
        EXPECT(!sequence->reads[rank] || fclose(sequence->reads[rank]) == 0);
    for (unsigned i = 0; i < drawn_datasets(sequence); i++)
        dataset_release(&sequence->datasets[i]);
}

static bool is_over(const struct sequence *sequence)
{
    return sequence->real_kill ? sequence->killed : sequence->steps_left == 0;
}

unsigned play_seed(const struct sequence *given)
{
    struct dice dice = {scramble(given->seed)};
    unsigned count = dice_one_in(&dice, 8) && !given->real_kill ? dice_between(&dice, 2, MAX_FILES) : 1;
    enum witness witness = witness_call(given, &dice);
    /* The files of a team share their meetings, so they share this too. */
    bool patient = !dice_one_in(&dice, 3);
    const char *wait = patient ? "1000s" : dice_one_in(&dice, 2) ? "0" : "1ms";
    struct sequence files[MAX_FILES];
    struct routed_calls routed = {0};

    for (unsigned i = 0; i < count; i++) {
        files[i] = *given;
        files[i].patient = patient;
        files[i].wait = wait;
        files[i].dice = dice_fork(&dice);
        files[i].rank = is_reference(given) ? 0 : rank_in(given->team);
        begin(&files[i], i, count);
    }
    for (unsigned still_open = count; still_open > 0;) {
        struct sequence *sequence = &files[dice_below(&dice, count)];

        if (is_over(sequence))
            continue;
        if (count > 1)
            story_tell("in %s", sequence->path);
        story_go_on();
        take_step(sequence);
        metadata_note_cache(sequence);
        sequence->steps_left -= sequence->steps_left > 0;
        if (is_over(sequence)) {
            end(sequence);
            routed.writes += sequence->routed.writes;
            routed.reads += sequence->routed.reads;
            routed.may_write_more |= sequence->routed.may_write_more;
            routed.may_read_more |= sequence->routed.may_read_more;
            still_open--;
        }
    }
    witness_check(witness, &files[0], routed);
    return routed.writes;
}
