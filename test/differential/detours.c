#include "detours.h"

#include "bypass.h"
#include "compare.h"
#include "steps.h"
#include "story.h"
#include "types.h"

#include <sys/wait.h>
#include <unistd.h>

static const char alias_name[] = "alias";

static hid_t create_virtual(const struct sequence *sequence, const struct dataset *dataset)
{
    const hid_t space = MUST(H5Screate_simple(dataset->dimensions, dataset->extent, NULL));
    const hid_t creation = MUST(H5Pcreate(H5P_DATASET_CREATE));

    MUST(H5Pset_virtual(creation, space, ".", dataset->name, space));
    const hid_t alias = MUST(REACH(H5Dcreate2)(sequence->file, alias_name, dataset->type, space, H5P_DEFAULT,
                                               creation, H5P_DEFAULT));
    H5Pclose(creation);
    H5Sclose(space);
    return alias;
}

static hid_t create_external(const struct sequence *sequence, const struct dataset *dataset)
{
    MUST(H5Lcreate_external(sequence->path, dataset->name, sequence->file, alias_name, H5P_DEFAULT,
                            H5P_DEFAULT));
    return MUST(REACH(H5Dopen2)(sequence->file, alias_name, H5P_DEFAULT));
}

/* No rule names the alias, so nothing would round what is written through it. */
static bool can_have_alias(const struct sequence *sequence, const struct dataset *dataset)
{
    return takes_writes(sequence, dataset) && !dataset_is_rounded(dataset) &&
           product(dataset->dimensions, dataset->extent) > 0 && dataset->dimensions < H5S_MAX_RANK;
}

/* HDF5 gets many other selections of a virtual dataset wrong. */
static void transfer_box(struct sequence *sequence, const struct dataset *dataset, hid_t handle)
{
    struct dice dice = dice_fork(&sequence->dice);
    const bool writes = dice_one_in(&dice, 2);
    const struct region whole = region_whole(dataset);

    if (!takes_part(sequence))
        return;
    story_tell("through the alias, write %d", writes);
    const struct box box = box_of(dataset, region_draw(&dice, dataset->dimensions, &whole));
    if (writes) {
        unsigned char *values = types_draw_values(&dice, dataset->type, box.elements);

        MUST(REACH(H5Dwrite)(handle, dataset->type, box.memory_space, box.file_space, H5P_DEFAULT, values));
        free(values);
    } else {
        compare_box(sequence, 0, dataset, handle, &box);
    }
    box_release(&box);
}

void step_use_alias(struct sequence *sequence)
{
    struct dice *dice = &sequence->dice;
    const bool is_virtual = !dice_one_in(dice, 5) && sequence->newest_format >= H5F_LIBVER_V110;
    const bool has_alias = !is_reference(sequence) && takes_part(sequence);
    unsigned index;

    /* HDF5 follows an external link with the default close degree, which must be the file's. */
    if ((!is_virtual && sequence->closing == CLOSE_STRONGLY) ||
        !pick_dataset(sequence, can_have_alias, &index))
        return;
    const struct dataset *dataset = &sequence->datasets[index];
    story_tell("%s gets an alias, virtual %d", dataset->name, is_virtual);
    const hid_t alias = has_alias ? (is_virtual ? create_virtual : create_external)(sequence, dataset)
                                  : sequence->handles[index][0];

    for (uint64_t left = dice_between(dice, 1, 4); left > 0; left--) {
        transfer_box(sequence, dataset, alias);
        if (dice_one_in(dice, 2))
            write_together(sequence, index, NULL);
        else if (dice_one_in(dice, 2))
            read_together(sequence, index, false);
    }
    if (has_alias) {
        MUST(REACH(H5Dclose)(alias));
        MUST(REACH(H5Ldelete)(sequence->file, alias_name, H5P_DEFAULT));
    }
}

/* It is large enough for h5sluice's threads, of which a child inherits none. */
static void write_own_file(const char *parents_path)
{
    enum { CHUNK = 1 << 15, ELEMENTS = 4 * CHUNK };
    int *values = allocate(ELEMENTS * sizeof *values), *back = allocate(ELEMENTS * sizeof *back);
    const hid_t space = MUST(H5Screate_simple(1, (hsize_t[]){ELEMENTS}, NULL));
    const hid_t creation = MUST(H5Pcreate(H5P_DATASET_CREATE));
    char path[PATH_MAX + 8];

    for (int i = 0; i < ELEMENTS; i++)
        values[i] = i / 100;
    snprintf(path, sizeof path, "%s.child", parents_path);
    MUST(H5Pset_chunk(creation, 1, (hsize_t[]){CHUNK}));
    MUST(H5Pset_deflate(creation, 1));
    hid_t file = MUST(H5Fcreate(path, H5F_ACC_TRUNC, H5P_DEFAULT, H5P_DEFAULT));
    hid_t dataset = MUST(H5Dcreate2(file, "own", H5T_NATIVE_INT, space, H5P_DEFAULT, creation, H5P_DEFAULT));
    MUST(H5Dwrite(dataset, H5T_NATIVE_INT, H5S_ALL, H5S_ALL, H5P_DEFAULT, values));
    MUST(H5Dclose(dataset));
    dataset = MUST(H5Dopen2(file, "own", H5P_DEFAULT));
    MUST(H5Dread(dataset, H5T_NATIVE_INT, H5S_ALL, H5S_ALL, H5P_DEFAULT, back));
    EXPECT(memcmp(values, back, ELEMENTS * sizeof *back) == 0);
    MUST(H5Dclose(dataset));
    MUST(H5Fclose(file));
    free(values);
    free(back);
}

static unsigned char *read_whole(hid_t handle, hid_t type, size_t bytes)
{
    unsigned char *values = allocate(bytes);

    MUST(H5Dread(handle, type, H5S_ALL, H5S_ALL, H5P_DEFAULT, values));
    return values;
}

/* A child's read could evict a chunk that HDF5 has yet to store, so one that reads needs a flush first. */
void step_fork(struct sequence *sequence)
{
    const unsigned index = dice_below(&sequence->dice, sequence->dataset_count);
    const struct dataset *dataset = &sequence->datasets[index];
    const bool reads = dice_one_in(&sequence->dice, 3);
    int status = 0;

    step_write_together(sequence);
    story_tell("fork, and the child reads %d", reads);
    if (is_reference(sequence) || !takes_part(sequence))
        return;
    const hid_t handle = sequence->handles[index][0], type = types_packed(dataset->type);
    const size_t bytes = product(dataset->dimensions, dataset->extent) * H5Tget_size(type);

    if (reads)
        MUST(H5Fflush(sequence->file, H5F_SCOPE_GLOBAL));
    unsigned char *expected = reads ? read_whole(handle, type, bytes) : NULL;
    const pid_t child = (pid_t)MUST(fork());
    if (child == 0) {
        story_go_on();
        write_own_file(sequence->path);
        /* exit() would have HDF5 close the parent's files. */
        _exit(reads && memcmp(read_whole(handle, type, bytes), expected, bytes) != 0);
    }
    EXPECT(waitpid(child, &status, 0) == child && status == 0);
    free(expected);
    H5Tclose(type);
}
