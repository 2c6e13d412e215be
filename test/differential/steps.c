#include "steps.h"

#include "bypass.h"
#include "compare.h"
#include "metadata.h"
#include "rules.h"
#include "story.h"
#include "transfer.h"

static void set_mode(const struct sequence *sequence, hid_t list, bool collective)
{
    /* HDF5's own collective I/O fails on many of these selections. */
    if (is_parallel(sequence) && collective && !sequence->alone)
        MUST(H5Pset_dxpl_mpio(list, H5FD_MPIO_COLLECTIVE));
}

static uint64_t digest(const struct transfer *transfer)
{
    uint64_t sum = 0;

    for (size_t i = 0; i < transfer->buffer_bytes; i++)
        sum = sum * 31 + transfer->buffer[i];
    return sum;
}

/* How a write is called. All ranks of a collective call agree on it. */
struct call {
    unsigned count, datasets[MAX_DATASETS];
    struct sharing sharings[MAX_DATASETS];
    bool multi, asynchronous, collective;
    H5FD_mpio_chunk_opt_t strategy;
};

static herr_t call_write(const struct call *call, hid_t *handles, const struct transfer *transfers)
{
    const struct transfer *first = &transfers[0];

#if H5_VERSION_GE(1, 14, 0)
    hid_t types[MAX_DATASETS], memory_spaces[MAX_DATASETS], file_spaces[MAX_DATASETS];
    const void *buffers[MAX_DATASETS];

    for (unsigned i = 0; i < call->count; i++) {
        types[i] = transfers[i].memory_type;
        memory_spaces[i] = transfers[i].memory_space;
        file_spaces[i] = transfers[i].file_space;
        buffers[i] = transfers[i].buffer;
    }
    if (call->multi && call->asynchronous)
        return H5Dwrite_multi_async(call->count, handles, types, memory_spaces, file_spaces, first->list,
                                    buffers, H5ES_NONE);
    if (call->multi)
        return REACH(H5Dwrite_multi)(call->count, handles, types, memory_spaces, file_spaces, first->list,
                                     buffers);
    if (call->asynchronous)
        return H5Dwrite_async(handles[0], first->memory_type, first->memory_space, first->file_space,
                              first->list, first->buffer, H5ES_NONE);
#else
    (void)call;
#endif
    return REACH(H5Dwrite)(handles[0], first->memory_type, first->memory_space, first->file_space,
                           first->list, first->buffer);
}

static void write_part(struct sequence *sequence, const struct call *call, int rank)
{
    struct dice dice = dice_fork(&sequence->dice);
    struct transfer transfers[MAX_DATASETS] = {0};
    hid_t handles[MAX_DATASETS] = {0};
    uint64_t digests[MAX_DATASETS] = {0};

    if (!plays(sequence, rank))
        return;
    for (unsigned i = 0; i < call->count; i++) {
        const struct dataset *dataset = &sequence->datasets[call->datasets[i]];

        handles[i] = pick_handle(sequence, &dice, call->datasets[i]);
        transfers[i] = transfer_draw_write(&dice, dataset, &call->sharings[i], rank, !call->multi);
        digests[i] = digest(&transfers[i]);
    }
    set_mode(sequence, transfers[0].list, call->collective);
    MUST(H5Pset_dxpl_mpio_chunk_opt(transfers[0].list, call->strategy));
    if (is_reference(sequence)) {
        for (unsigned i = 0; i < call->count; i++) {
            MUST(call_write(&(struct call){.count = 1}, &handles[i], &transfers[i]));
            rules_round_stored(&sequence->datasets[call->datasets[i]], handles[i]);
        }
    } else {
        MUST(call_write(call, handles, transfers));
        sequence->routed.writes += is_parallel(sequence) ? call->count : 0;
    }
    for (unsigned i = 0; i < call->count; i++) {
        EXPECT(digest(&transfers[i]) == digests[i]);
        transfer_release(&transfers[i]);
    }
}

/* A call on dataset `first` and perhaps on others that pass `test`, if there is one. */
static struct call draw_call(struct sequence *sequence, unsigned first, dataset_test *test, bool may_overlap)
{
    struct dice *dice = &sequence->dice;
    struct call call = {.multi = dice_one_in(dice, 4) && H5_VERSION_GE(1, 14, 0)};
    const unsigned most = call.multi && test ? dice_between(dice, 1, sequence->dataset_count) : 1;

    call.asynchronous = dice_one_in(dice, 5);
    call.collective = dice_one_in(dice, 2);
    call.strategy = dice_one_in(dice, 4)
                        ? dice_between(dice, H5FD_MPIO_CHUNK_ONE_IO, H5FD_MPIO_CHUNK_MULTI_IO)
                        : H5FD_MPIO_CHUNK_DEFAULT;
    for (unsigned i = 0; i < most; i++) {
        const unsigned index = (first + i) % sequence->dataset_count;
        const struct dataset *dataset = &sequence->datasets[index];

        if (i > 0 && !test(sequence, dataset))
            continue;
        call.collective |= sequence->ranks > 1 && !takes_lone_writes(sequence, dataset);
        call.datasets[call.count] = index;
        call.sharings[call.count++] = sharing_draw(dice, dataset, sequence->ranks, may_overlap);
    }
    story_tell("write: multi %d, asynchronous %d, collective %d, strategy %d", call.multi, call.asynchronous,
               call.collective, call.strategy);
    return call;
}

/* A call that some ranks leave out, or make more often than others. */
static struct call draw_uneven_call(struct sequence *sequence, unsigned first, bool several, bool may_overlap)
{
    struct call call = draw_call(sequence, first, several ? takes_lone_writes : NULL, may_overlap);

    call.collective &= !sequence->patient;
    story_tell("   unevenly, collective %d", call.collective);
    return call;
}

/* Few random selections are large enough to bypass the journals. */
static void widen(struct sequence *sequence, struct call *call)
{
    const struct dataset *dataset = &sequence->datasets[call->datasets[0]];

    if (!dataset->huge || dice_one_in(&sequence->dice, 3))
        return;
    story_tell("   or rather, collectively and all of %s in blocks", dataset->name);
    call->collective = true;
    call->sharings[0].pattern = SHARE_BLOCKS;
    call->sharings[0].region = region_whole(dataset);
}

bool write_together(struct sequence *sequence, unsigned index, dataset_test *others)
{
    struct call call = draw_call(sequence, index, others, !may_defer(sequence));

    widen(sequence, &call);
    order(sequence, call.collective);
    metadata_settle(sequence);
    for (int rank = 0; rank < sequence->ranks; rank++)
        write_part(sequence, &call, rank);
    sequence->datasets[index].surely_written |=
        call.sharings[0].pattern <= SHARE_FIELDS &&
        product(sequence->datasets[index].dimensions, call.sharings[0].region.length) > 0;
    sequence->unordered = !(call.collective && sequence->patient);
    metadata_note_cache(sequence);
    return call.collective;
}

void step_write_together(struct sequence *sequence)
{
    unsigned index;

    if (pick_dataset(sequence, takes_writes, &index))
        write_together(sequence, index, takes_writes);
}

void step_defer_together(struct sequence *sequence)
{
    unsigned index;

    if (pick_dataset(sequence, takes_lone_writes, &index))
        write_together(sequence, index, takes_lone_writes);
}

/* COMPRESS routes the reads of its own datasets by itself. */
static bool routes_reads(const struct sequence *sequence, const struct dataset *dataset)
{
    return !sequence->serial && !sequence->alone &&
           (sequence->routes_reads || (dataset->plain && !dataset->rule.pipeline));
}

static void read_part(struct sequence *sequence, struct dice dice, unsigned index,
                      const struct region *within, int rank, bool collective)
{
    if (!plays(sequence, rank))
        return;
    story_tell("    rank %d reads %s, collective %d", rank, sequence->datasets[index].name, collective);
    struct transfer transfer = transfer_draw_read(&dice, &sequence->datasets[index], within);
    set_mode(sequence, transfer.list, collective);
    MUST(REACH(H5Dread)(pick_handle(sequence, &dice, index), transfer.memory_type, transfer.memory_space,
                        transfer.file_space, transfer.list, transfer.buffer));
    if (routes_reads(sequence, &sequence->datasets[index]))
        sequence->routed.reads++;
    else
        sequence->routed.may_read_more |= *sequence->pipeline || sequence->has_rules;
    compare_read(sequence, rank, transfer.buffer, transfer.buffer_bytes);
    transfer_release(&transfer);
}

/* Where the ranks may not differ, they all read the same elements. */
void read_together(struct sequence *sequence, unsigned index, bool collective)
{
    struct dice *dice = &sequence->dice, shared = dice_fork(dice);
    struct region whole = region_whole(&sequence->datasets[index]);
    bool alike = dice_one_in(dice, 6) || !metadata_let_ranks_differ(sequence);

    /* In HDF5's own collective read of a dataset without chunks, only a rank that reads nothing waits. */
    alike |= collective && sequence->collective_metadata && !sequence->datasets[index].surely_written &&
             !routes_reads(sequence, &sequence->datasets[index]);
    story_tell("read: alike %d", alike);
    order(sequence, collective);
    for (int rank = 0; rank < sequence->ranks; rank++)
        if (alike || collective || sequence->collective_metadata || dice_one_in(dice, 2))
            read_part(sequence, alike ? shared : dice_fork(dice), index, &whole, rank, collective);
}

void step_read(struct sequence *sequence)
{
    unsigned index = dice_below(&sequence->dice, sequence->dataset_count);

    read_together(sequence, index, dice_one_in(&sequence->dice, 2));
}

void step_read_if_routed(struct sequence *sequence)
{
    unsigned index;

    if (sequence->serial)
        step_read(sequence);
    else if (pick_dataset(sequence, routes_reads, &index))
        read_together(sequence, index, dice_one_in(&sequence->dice, 2));
}

void step_read_around_write(struct sequence *sequence)
{
    unsigned index;

    if (!pick_dataset(sequence, takes_writes, &index))
        return;
    for (uint64_t left = dice_between(&sequence->dice, 2, 5); left > 0; left--) {
        read_together(sequence, index, dice_one_in(&sequence->dice, 2));
        if (left > 1 && dice_one_in(&sequence->dice, 3))
            write_together(sequence, index, takes_writes);
    }
}

/* Each rank makes its own number of collective reads, of datasets of its own choice. */
void step_read_unevenly(struct sequence *sequence)
{
    unsigned index;

    if (!pick_dataset(sequence, routes_reads, &index) || sequence->collective_metadata ||
        !metadata_let_ranks_differ(sequence))
        return;
    story_tell("read unevenly");
    order(sequence, false);
    for (int rank = 0; rank < sequence->ranks; rank++)
        for (uint64_t left = sequence->patient ? 2 : dice_below(&sequence->dice, 4); left > 0; left--) {
            pick_dataset(sequence, routes_reads, &index);
            struct region whole = region_whole(&sequence->datasets[index]);

            read_part(sequence, dice_fork(&sequence->dice), index, &whole, rank, true);
        }
}

/*
 * Under collective metadata reads, HDF5 from 1.14 broadcasts the top of the chunk index in every read, even
 * one rank's, unless it is dirty or marked as loaded by all. A collective write leaves it so, but a sync
 * point clears the marks.
 */
static bool one_rank_may_read_back(struct sequence *sequence, bool written_collectively)
{
    if (sequence->collective_metadata && (!written_collectively || sequence->may_pass_threshold))
        return false;
    return metadata_let_ranks_differ(sequence);
}

void step_write_and_read_back(struct sequence *sequence)
{
    struct dice *dice = &sequence->dice;
    int reader = (int)dice_below(dice, sequence->ranks);
    unsigned index;

    if (!pick_dataset(sequence, takes_writes, &index))
        return;
    struct region whole = region_whole(&sequence->datasets[index]);
    bool written_collectively = write_together(sequence, index, takes_writes);
    if (dice_one_in(dice, 3) || !one_rank_may_read_back(sequence, written_collectively)) {
        read_together(sequence, index, true);
        return;
    }
    story_tell("one rank reads back");
    synchronise(sequence);
    read_part(sequence, dice_fork(dice), index, &whole, reader, false);
    synchronise(sequence);
}

void step_write_unevenly(struct sequence *sequence)
{
    struct dice *dice = &sequence->dice;
    struct call calls[MAX_DATASETS];
    unsigned index;

    if (!pick_dataset(sequence, takes_lone_writes, &index))
        return;
    order(sequence, false);
    bool with_reads = !sequence->collective_metadata && metadata_let_ranks_differ(sequence);
    for (unsigned i = 0; i < sequence->dataset_count; i++) {
        calls[i] = draw_uneven_call(sequence, i, false, false);
        calls[i].sharings[0].pattern = dice_one_in(dice, 3) ? SHARE_BLOCKS : SHARE_SCRAPS;
    }
    for (int rank = 0; rank < sequence->ranks; rank++) {
        for (uint64_t left = dice_below(dice, 4); left > 0; left--) {
            pick_dataset(sequence, takes_lone_writes, &index);
            struct region part = sharing_part(&calls[index].sharings[0], rank);

            story_tell("   on %s", sequence->datasets[index].name);
            write_part(sequence, &calls[index], rank);
            if (with_reads && dice_one_in(dice, 3))
                read_part(sequence, dice_fork(dice), index, &part, rank, false);
        }
    }
    synchronise(sequence);
}

void step_write_in_turns(struct sequence *sequence)
{
    unsigned index;

    if (!pick_dataset(sequence, takes_lone_writes, &index))
        return;
    struct call call = draw_uneven_call(sequence, index, true, true);

    order(sequence, false);
    for (uint64_t left = dice_between(&sequence->dice, 2, 4); left > 0; left--) {
        write_part(sequence, &call, (int)dice_below(&sequence->dice, sequence->ranks));
        synchronise(sequence);
    }
}
