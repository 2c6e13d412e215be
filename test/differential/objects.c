#include "objects.h"

#include "bypass.h"
#include "file.h"
#include "metadata.h"
#include "steps.h"
#include "story.h"

/* Opening and closing a dataset that is open already is not collective, so only some ranks do it. */
void step_replace_handle(struct sequence *sequence)
{
    unsigned index = dice_below(&sequence->dice, sequence->dataset_count);
    uint64_t chosen = dice_next(&sequence->dice);
    hid_t *handle = &sequence->handles[index][1];

    story_tell("replace a handle");
    enum opening opening = opening_draw(&sequence->dice);
    bool all = sequence->collective_metadata || opening_is_collective(opening) ||
               !metadata_let_ranks_differ(sequence);

    if (takes_part(sequence) && (all || chosen >> sequence->rank & 1)) {
        MUST(REACH(H5Idec_ref)(*handle));
        *handle = opening_open(opening, file_of_handle(sequence, 1), sequence->datasets[index].name);
    }
}

/* A second H5Fopen shares the first one's state only in a serial file. */
static hid_t open_file_again(const struct sequence *sequence, bool by_name)
{
    if (!by_name || !sequence->serial)
        return MUST(H5Freopen(sequence->file));
    const hid_t access = MUST(H5Fget_access_plist(sequence->file));
    const hid_t file = MUST(REACH(H5Fopen)(sequence->path, H5F_ACC_RDWR, access));

    H5Pclose(access);
    return file;
}

void step_switch_file_handle(struct sequence *sequence)
{
    const bool by_name = dice_one_in(&sequence->dice, 2);
    const enum opening opening = opening_draw(&sequence->dice);
    const hid_t old = sequence->second_file;

    story_tell("switch the second handles' file, by name %d", by_name);
    if (is_reference(sequence) || !takes_part(sequence))
        return;
    sequence->second_file = old ? 0 : open_file_again(sequence, by_name);
    for (unsigned i = 0; i < sequence->dataset_count; i++) {
        MUST(REACH(H5Dclose)(sequence->handles[i][1]));
        sequence->handles[i][1] =
            opening_open(opening, file_of_handle(sequence, 1), sequence->datasets[i].name);
    }
    if (old)
        MUST(REACH(H5Fclose)(old));
}

static void delete_dataset(struct sequence *sequence, unsigned index)
{
    const bool while_open = dice_one_in(&sequence->dice, 3);

    story_tell("delete %s, while open %d", sequence->datasets[index].name, while_open);
    if (!takes_part(sequence))
        return;
    if (!while_open)
        file_close_handles(sequence, index);
    MUST(REACH(H5Ldelete)(sequence->file, sequence->datasets[index].name, H5P_DEFAULT));
    metadata_note_cache(sequence);
    if (while_open)
        file_close_handles(sequence, index);
    metadata_note_cache(sequence);
}

void step_replace_by_new(struct sequence *sequence)
{
    const unsigned index = dice_below(&sequence->dice, sequence->dataset_count);
    struct dataset *spare = &sequence->datasets[sequence->dataset_count], old = sequence->datasets[index];

    if (dataset_is_altered(spare) && is_left_to_hdf5(sequence))
        return;
    synchronise(sequence);
    delete_dataset(sequence, index);
    sequence->datasets[index] = *spare;
    *spare = old;
    spare->surely_written = false;
    file_create_dataset(sequence, index);
    step_write_and_read_back(sequence);
}

/* In the newer formats its index then counts that dimension first, which parts of H5Ocopy forget. */
static bool grows_only_in_a_later_dimension(const struct dataset *dataset)
{
    int unlimited = 0;

    for (int d = 0; d < dataset->dimensions; d++)
        unlimited += dataset->maximum[d] == H5S_UNLIMITED;
    return unlimited == 1 && dataset->maximum[0] != H5S_UNLIMITED;
}

/*
 * HDF5 copies a chunk that is in its cache into whatever buffer the filters returned for the one before, and
 * overruns that unless they are gzip's. A program that asked for no filters, or has no cache, is safe.
 */
static bool hdf5_can_copy_while_open(const struct sequence *sequence, const struct dataset *dataset)
{
    if (is_reference(sequence))
        return false;
    if ((dataset->plain || dataset->rule.pipeline) && (is_left_to_hdf5(sequence) || bypass_is_on))
        return false;
    if (is_never_cached(sequence, dataset))
        return true;
    return (dataset->plain || dataset->is_gzip) && !grows_only_in_a_later_dimension(dataset);
}

void step_replace_by_copy(struct sequence *sequence)
{
    const unsigned from = dice_below(&sequence->dice, sequence->dataset_count);
    const unsigned to = dice_below(&sequence->dice, sequence->dataset_count);
    const struct dataset *source = &sequence->datasets[from];
    const bool while_open = !dice_one_in(&sequence->dice, 4) && hdf5_can_copy_while_open(sequence, source);
    struct dice openings = dice_fork(&sequence->dice);

    if (source->edges_unfiltered && grows_only_in_a_later_dimension(source))
        return;
    struct dataset copy = dataset_copy(source, sequence->names_used++);

    /* In an MPI-IO file every rank reads and writes every chunk of a copy, at its own pace. */
    synchronise(sequence);
    if (to != from)
        delete_dataset(sequence, to);
    story_tell("copy %s to %s, while open %d", source->name, copy.name, while_open);
    if (takes_part(sequence) && !while_open)
        file_close_handles(sequence, from);
    if (takes_part(sequence))
        MUST(REACH(H5Ocopy)(sequence->file, source->name, sequence->file, copy.name, H5P_DEFAULT,
                            H5P_DEFAULT));
    synchronise(sequence);
    if (!while_open)
        file_open_handles(sequence, dice_fork(&openings), from, 0);
    if (to == from)
        delete_dataset(sequence, to);
    dataset_release(&sequence->datasets[to]);
    sequence->datasets[to] = copy;
    file_open_handles(sequence, dice_fork(&openings), to, 0);
    metadata_note_cache(sequence);
    step_read(sequence);
}
