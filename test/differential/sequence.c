#include "sequence.h"

#include "collectives.h"
#include "compare.h"
#include "file.h"
#include "metadata.h"
#include "steps.h"
#include "story.h"
#include "witness.h"

#include <inttypes.h>

int sequence_ranks(uint64_t seed, int job_ranks)
{
    static const int choices[] = {1, 1, 2, 2, 2, 2, 2, 2, 3, 3, 3, 3, 4, 4, 5, MAX_RANKS};
    struct dice dice = {~seed};
    int ranks = PICK(&dice, choices);

    return ranks < job_ranks ? ranks : job_ranks;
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
    enum opening opening = opening_draw(&sequence->dice);
    bool all = sequence->collective_metadata || opening_is_collective(opening) ||
               !metadata_let_ranks_differ(sequence);

    if (takes_part(sequence) && (all || chosen >> sequence->rank & 1)) {
        MUST(H5Idec_ref(*handle));
        *handle = opening_open(opening, sequence->file, sequence->datasets[index].name);
    }
}

/* As a restart does. The write then meets a chunk index that no rank has loaded. */
static void step_reopen_and_rewrite(struct sequence *sequence)
{
    file_reopen(sequence);
    step_write_and_read_back(sequence);
}

/* HDF5's own collective read gets many of these datasets wrong, so the file is read only if reads are routed.
 */
static void step_read_read_only(struct sequence *sequence)
{
    file_reopen_read_only(sequence);
    for (int left = sequence->routes_reads && !sequence->alone ? 4 : 0; left > 0; left--)
        (dice_one_in(&sequence->dice, 5) ? step_read_unevenly : step_read)(sequence);
    metadata_note_cache(sequence);
    file_reopen(sequence);
}

/* The flush is for the metadata. No write that has returned needs one. */
static void step_kill(struct sequence *sequence)
{
    if (sequence->in_background)
        return;
    step_flush(sequence);
    if (dice_one_in(&sequence->dice, 2))
        step_write_together(sequence);
    step_write_unevenly(sequence);
    story_tell("kill");
    file_survive_kill(sequence);
}

/* The newer formats mark a file that is open, and HDF5 refuses a copy of it. */
static void step_flush_and_abandon(struct sequence *sequence)
{
    if (sequence->oldest_format >= H5F_LIBVER_V110)
        return;
    step_flush(sequence);
    story_tell("kill");
    file_survive_kill(sequence);
}

static void take_serial_step(struct sequence *sequence)
{
    static void (*const steps[])(struct sequence *) = {step_write_together,
                                                       step_write_together,
                                                       step_write_unevenly,
                                                       step_write_unevenly,
                                                       step_write_in_turns,
                                                       step_write_and_read_back,
                                                       step_read,
                                                       step_read,
                                                       step_resize,
                                                       step_resize,
                                                       step_resize,
                                                       crowd_step,
                                                       step_replace_handle,
                                                       step_write_chunks,
                                                       step_locate_chunk,
                                                       step_flush,
                                                       step_flush_and_abandon,
                                                       step_reopen_and_rewrite};

    PICK(&sequence->dice, steps)(sequence);
}

static void take_step(struct sequence *sequence)
{
    static const struct {
        void (*take)(struct sequence *);
        unsigned weight, deferred_weight;
    } steps[] = {
        {step_write_together, 8, 4},
        {step_read, 4, 5},
        {step_write_and_read_back, 2, 1},
        {step_read_around_write, 2, 2},
        {step_read_unevenly, 1, 1},
        {step_read_read_only, 1, 1},
        {crowd_step, 3, 3},
        {step_resize, 4, 4},
        {step_flush, 1, 1},
        {file_reopen, 1, 1},
        {step_reopen_and_rewrite, 2, 1},
        {step_replace_handle, 1, 1},
        {step_write_unevenly, 0, 4},
        {step_write_in_turns, 0, 3},
        {step_write_chunks, 0, 2},
        {step_locate_chunk, 0, 1},
        {step_kill, 0, 1},
    };
    enum { HEAVIEST = 8 };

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

/* Half of the files have the chunk indices of 1.10, in any of the versions that this HDF5 knows. */
static void draw_formats(struct sequence *sequence)
{
    struct dice *dice = &sequence->dice;
    H5F_libver_t oldest = dice_one_in(dice, 2) ? dice_between(dice, H5F_LIBVER_EARLIEST, H5F_LIBVER_V18)
                                               : dice_between(dice, H5F_LIBVER_V110, H5F_LIBVER_LATEST);
    H5F_libver_t least_newest = H5F_LIBVER_V18;

    for (unsigned i = 0; i < sequence->dataset_count; i++)
        if (sequence->datasets[i].edges_unfiltered)
            least_newest = H5F_LIBVER_V110;
    sequence->oldest_format = oldest;
    sequence->newest_format =
        dice_between(dice, oldest > least_newest ? oldest : least_newest, H5F_LIBVER_LATEST);
    story_tell("formats %d to %d", sequence->oldest_format, sequence->newest_format);
}

static void draw_mode(struct sequence *sequence)
{
    static const enum mode modes[] = {MODE_DEFER, MODE_COMPRESS, MODE_DEFAULT, MODE_DEFAULT};
    static const char *const pipelines[] = {
        "lz4",    "shuffle+lz4",    "lz4+fletcher32",          "gzip:0", "gzip:1",
        "gzip:9", "shuffle+gzip:4", "shuffle+gzip+fletcher32", "zstd:1", "shuffle+zstd+fletcher32"};
    enum { MODES_THAT_DEFER = 2 };
    enum mode drawn =
        modes[dice_below(&sequence->dice, sequence->real_kill ? MODES_THAT_DEFER : COUNT_OF(modes))];
    const char *pipeline = PICK(&sequence->dice, pipelines);

    if (sequence->mode == MODE_ANY)
        sequence->mode = sequence->all_serial && drawn == MODE_DEFER ? MODE_DEFAULT : drawn;
    sequence->pipeline = sequence->mode == MODE_COMPRESS ? pipeline : "";
    sequence->compress_min_bytes = dice_one_in(&sequence->dice, 2) ? 1 : 1000;
}

static void begin(struct sequence *sequence, unsigned file_index, unsigned file_count)
{
    enum { MOST_STEPS = 12, MOST_STEPS_IF_HUGE = 3 };
    struct dice *dice = &sequence->dice;

    snprintf(sequence->path, sizeof sequence->path, "%s/%" PRIu64 "%c.h5", sequence->folder, sequence->seed,
             (char)('a' + file_index));
    draw_mode(sequence);
    sequence->only_zlib = dice_one_in(dice, 2);
    sequence->dataset_count = dice_one_in(dice, 3) ? dice_between(dice, 2, MAX_DATASETS) : 1;
    sequence->steps_left = dice_between(dice, 2, MOST_STEPS / file_count);
    story_tell("%d ranks, mode %d, only zlib %d", sequence->ranks, sequence->mode, sequence->only_zlib);
    for (unsigned i = 0; i < sequence->dataset_count; i++) {
        struct dataset *dataset = &sequence->datasets[i];

        dataset_draw(dataset, dice, i, sequence->mode == MODE_COMPRESS);
        while (sequence->all_serial && !dataset->hdf5_may_rewrite) {
            dataset_release(dataset);
            dataset_draw(dataset, dice, i, false);
        }
        /* Serial HDF5 writes such a chunk in place, and the rest of it is whatever the disk held. */
        if (sequence->all_serial && dataset->edges_unfiltered && dataset->never_filled)
            MUST(H5Pset_fill_time(dataset->creation, H5D_FILL_TIME_ALLOC));
        if (dataset->huge && sequence->steps_left > MOST_STEPS_IF_HUGE)
            sequence->steps_left = MOST_STEPS_IF_HUGE;
        if (dataset_most_bytes(dataset) < sequence->compress_min_bytes)
            sequence->compress_min_bytes = dataset_most_bytes(dataset);

        /* In a dataset of a serial stretch, each rank's independent write would allocate chunks of its own.
         */
        if (sequence->alone)
            MUST(H5Pset_alloc_time(dataset->unfiltered_creation, H5D_ALLOC_TIME_EARLY));
    }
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
    file_close(sequence);

    for (int rank = 0; rank < MAX_RANKS; rank++)
        EXPECT(!sequence->reads[rank] || fclose(sequence->reads[rank]) == 0);
    for (unsigned i = 0; i < sequence->dataset_count; i++)
        dataset_release(&sequence->datasets[i]);
}

static bool is_over(const struct sequence *sequence)
{
    return sequence->real_kill ? sequence->killed : sequence->steps_left == 0;
}

unsigned sequence_play(const struct sequence *given)
{
    struct dice dice = {scramble(given->seed)};
    unsigned count = dice_one_in(&dice, 8) && !given->real_kill ? dice_between(&dice, 2, MAX_FILES) : 1;
    enum witness witness = witness_call(given, &dice);
    /* The files of a team share their meetings, so they share this too. */
    bool patient = !dice_one_in(&dice, 3);
    const char *wait = patient ? "1000s" : dice_one_in(&dice, 2) ? "0" : "1ms";
    struct sequence files[MAX_FILES];
    unsigned writes = 0, reads = 0;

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
        (sequence->all_serial ? take_serial_step : take_step)(sequence);
        metadata_note_cache(sequence);
        sequence->steps_left -= sequence->steps_left > 0;
        if (is_over(sequence)) {
            end(sequence);
            writes += sequence->writes;
            reads += sequence->routed_reads;
            still_open--;
        }
    }
    witness_check(witness, &files[0], writes, reads);
    return writes;
}
