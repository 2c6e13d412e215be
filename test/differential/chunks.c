#include "chunks.h"

#include "bypass.h"
#include "collectives.h"
#include "compare.h"
#include "metadata.h"
#include "rules.h"
#include "selection.h"
#include "story.h"
#include "types.h"

static struct box draw_chunk(struct dice *dice, const struct dataset *dataset)
{
    struct region point = {0};

    for (int d = 0; d < dataset->dimensions; d++) {
        point.start[d] = dice_below(dice, dataset->extent[d]);
        point.length[d] = 1;
    }
    return box_of(dataset, region_of_chunks(dataset, &point));
}

/* Whether the calls take and give chunks of the shape and pipeline that the program has asked for. */
static bool has_own_chunks(const struct sequence *sequence, const struct dataset *dataset)
{
    if (dataset->contiguous || product(dataset->dimensions, dataset->extent) == 0 || *dataset->rule.chunk)
        return false;
    return dataset->plain ? !is_left_to_hdf5(sequence) && !bypass_is_on : !dataset->rule.pipeline;
}

static bool takes_chunks(const struct sequence *sequence, const struct dataset *dataset)
{
    /* HDF5 misreads a chunk that skips a filter, just after it has been written in this way. */
    if (sequence->serial && (dataset->lacks_codec || dataset->edges_unfiltered))
        return false;
    return has_own_chunks(sequence, dataset) && takes_lone_writes(sequence, dataset);
}

/* Serial HDF5 filters the chunk in a twin of the dataset. The reference just writes the values. */
static void write_chunk(struct sequence *sequence, struct dice *dice, unsigned index)
{
    const struct dataset *dataset = &sequence->datasets[index];
    const hid_t handle = pick_handle(sequence, dice, index);
    const struct box chunk = draw_chunk(dice, dataset);
    unsigned char *values = types_draw_values(dice, dataset->type, chunk.elements);
    const hid_t target = is_reference(sequence) ? handle : dataset_create_twin(dataset);

    rules_round(dataset, values, chunk.elements);
    MUST(H5Dwrite(target, dataset->type, chunk.memory_space, chunk.file_space, H5P_DEFAULT, values));
    if (target != handle) {
        size_t bytes = 0;
        uint32_t mask = 0;

        MUST(H5Dflush(target));
        unsigned char *stored = dataset_read_chunk(target, chunk.region.start, &bytes, &mask);

        /* Without filters, the mask means nothing to HDF5. */
        if (dataset->plain && dice_one_in(dice, 2))
            mask = dice_one_in(dice, 2) ? UINT32_MAX : dice_below(dice, 8);
        MUST(REACH(H5Dwrite_chunk)(handle, H5P_DEFAULT, mask, chunk.region.start, bytes, stored));
        sequence->routed.writes += is_parallel(sequence);
        free(stored);
        MUST(H5Dclose(target));
    }
    free(values);
    box_release(&chunk);
}

void step_write_chunks(struct sequence *sequence)
{
    unsigned index;

    if (!pick_dataset(sequence, takes_chunks, &index))
        return;
    order(sequence, false);
    for (uint64_t left = dice_between(&sequence->dice, 1, 3); left > 0; left--) {
        int rank = (int)dice_below(&sequence->dice, sequence->ranks);
        struct dice dice = dice_fork(&sequence->dice);

        story_tell("rank %d writes a chunk of %s", rank, sequence->datasets[index].name);
        if (plays(sequence, rank))
            write_chunk(sequence, &dice, index);
        synchronise(sequence);
    }
}

/* A twin that holds the stored chunk at `corner` and no other. */
static hid_t twin_with_chunk(const struct dataset *dataset, hid_t handle, const hsize_t *corner)
{
    size_t bytes = 0;
    uint32_t mask = 0;
    unsigned char *stored = dataset_read_chunk(handle, corner, &bytes, &mask);
    const hid_t first = dataset_create_twin(dataset), file = MUST(H5Iget_file_id(first));

    story_tell("      %zu bytes, mask %#x", bytes, mask);
    if (stored && dataset->plain)
        EXPECT(bytes == product(dataset->dimensions, dataset->chunk) * H5Tget_size(dataset->type));
    if (stored)
        MUST(H5Dwrite_chunk(first, H5P_DEFAULT, mask, corner, bytes, stored));
    free(stored);

    /* Until the dataset is opened again, HDF5 would read that chunk with the wrong mask. */
    MUST(H5Dclose(first));
    const hid_t twin = MUST(H5Dopen2(file, dataset->name, H5P_DEFAULT));
    MUST(H5Fclose(file));
    return twin;
}

static void read_chunk_as(struct sequence *sequence, struct dice dice, unsigned index, int rank)
{
    const struct dataset *dataset = &sequence->datasets[index];
    const hid_t handle = pick_handle(sequence, &dice, index);
    const struct box chunk = draw_chunk(&dice, dataset);

    /* HDF5 gives the size 0 for a dataset's only chunk until it has first left the cache. */
    if (dataset_is_one_chunk(dataset) && sequence->serial && !is_never_cached(sequence, dataset))
        MUST(H5Dflush(handle));
    const hid_t source =
        is_reference(sequence) ? handle : twin_with_chunk(dataset, handle, chunk.region.start);

    compare_box(sequence, rank, dataset, source, &chunk);
    if (source != handle)
        MUST(H5Dclose(source));
    box_release(&chunk);
}

void step_read_chunk(struct sequence *sequence)
{
    const struct dice dice = dice_fork(&sequence->dice);
    unsigned index;

    if (sequence->alone && !sequence->serial)
        return;
    if (!pick_dataset(sequence, has_own_chunks, &index))
        return;
    story_tell("read a chunk of %s", sequence->datasets[index].name);
    order(sequence, false);
    metadata_settle(sequence);
    for (int rank = 0; rank < (sequence->serial ? 1 : sequence->ranks); rank++)
        if (plays(sequence, rank))
            read_chunk_as(sequence, dice, index, rank);
    sequence->routed.may_read_more = true;
}

static bool has_elements(const struct sequence *sequence, const struct dataset *dataset)
{
    (void)sequence;
    return product(dataset->dimensions, dataset->extent) > 0;
}

void step_locate_chunk(struct sequence *sequence)
{
    const hsize_t corner[H5S_MAX_RANK] = {0};
    unsigned index, mask = 0;
    haddr_t address = 0;
    hsize_t bytes = 0;

    if (!sequence->patient || !pick_dataset(sequence, has_elements, &index))
        return;
    const hid_t handle = pick_handle(sequence, &sequence->dice, index);

    story_tell("locate the first chunk of %s", sequence->datasets[index].name);
    order(sequence, false);
    if (is_reference(sequence) || !takes_part(sequence))
        return;
    MUST(H5Dget_chunk_info_by_coord(handle, corner, &mask, &address, &bytes));
    if (is_parallel(sequence)) {
        collectives_note("a chunk's address", (int64_t)address);
        collectives_note("a chunk's size", (int64_t)bytes);
    }
}
