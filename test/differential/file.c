#include "file.h"

#include "bypass.h"
#include "metadata.h"
#include "story.h"
#include "switches.h"

#include <dirent.h>
#include <signal.h>
#include <sys/stat.h>
#include <unistd.h>

struct path {
    char text[PATH_MAX + NAME_MAX + 32];
};

static struct path joined(const char *first, const char *second, const char *third)
{
    struct path path;

    EXPECT(snprintf(path.text, sizeof path.text, "%s%s%s", first, second, third) < (int)sizeof path.text);
    return path;
}

static void draw_serial_access(struct sequence *sequence, hid_t access)
{
    static const size_t sizes[] = {0, 0, 500, 4000, 1 << 20, 1 << 20};
    const bool in_memory = dice_one_in(&sequence->dice, 6) && !has_dataset(sequence, dataset_is_altered);

    sequence->chunk_cache_bytes = PICK(&sequence->dice, sizes);
    sequence->closing = dice_below(&sequence->dice, CLOSINGS);
    story_tell("      chunk cache %zu, closing %d, core driver %d", sequence->chunk_cache_bytes,
               sequence->closing, in_memory);
    sequence->routed.may_write_more |= sequence->takes_serial;
    sequence->routed.may_read_more |= sequence->takes_serial;
    if (is_reference(sequence))
        return;
    MUST(H5Pset_cache(access, 0, 101, sequence->chunk_cache_bytes, 0.75));
    if (sequence->closing == CLOSE_STRONGLY)
        MUST(H5Pset_fclose_degree(access, H5F_CLOSE_STRONG));
    if (in_memory)
        MUST(H5Pset_fapl_core(access, 1 << 16, true));
}

static hid_t draw_access(struct sequence *sequence, bool is_creation)
{
    struct dice *dice = &sequence->dice;
    hid_t access = MUST(H5Pcreate(H5P_FILE_ACCESS));
    bool aligned = dice_one_in(dice, 6);
    hsize_t threshold = dice_between(dice, 1, 100), alignment = 1 << dice_between(dice, 3, 9);

    sequence->serial = dice_one_in(dice, 7) || sequence->all_serial;
    sequence->closing = CLOSE_FILE_LAST;
    story_tell("open %s: serial %d, aligned %d", sequence->path, sequence->serial, aligned);
    metadata_draw(sequence, access);
    switches_draw_for_opening(sequence, is_creation);

    /* h5sluice must see the opening of a file for which the program counts on it. */
    if (!sequence->serial || has_dataset(sequence, dataset_is_altered))
        bypass_is_on = false;

    MUST(H5Pset_libver_bounds(access, sequence->oldest_format, sequence->newest_format));
    if (sequence->serial)
        draw_serial_access(sequence, access);
    if (aligned)
        MUST(H5Pset_alignment(access, threshold, alignment));
    if (is_parallel(sequence))
        MUST(H5Pset_fapl_mpio(access, sequence->team, MPI_INFO_NULL));
    if (is_reference(sequence))
        MUST(H5Pset_fapl_core(access, 1 << 16, false));
    return access;
}

void file_open_handles(struct sequence *sequence, struct dice dice, unsigned index, int first)
{
    for (int h = first; h < HANDLES; h++) {
        const enum opening opening = opening_draw(&dice);

        if (takes_part(sequence))
            sequence->handles[index][h] =
                opening_open(opening, file_of_handle(sequence, h), sequence->datasets[index].name);
    }
}

void file_close_handles(const struct sequence *sequence, unsigned index)
{
    for (int h = 0; h < HANDLES; h++)
        MUST((h == 0 ? REACH(H5Dclose) : REACH(H5Oclose))(sequence->handles[index][h]));
}

void file_create_dataset(struct sequence *sequence, unsigned index)
{
    const struct dataset *dataset = &sequence->datasets[index];

    /* Parallel HDF5 refuses or garbles many of these writes to filtered datasets. */
    const bool unfiltered = is_reference(sequence) || (sequence->alone && !sequence->all_serial);

    story_tell("create %s", dataset->name);
    if (takes_part(sequence))
        sequence->handles[index][0] = dataset_create(
            dataset, sequence->file, unfiltered ? dataset->unfiltered_creation : dataset->creation);
    file_open_handles(sequence, dice_fork(&sequence->dice), index, 1);
}

void file_create(struct sequence *sequence)
{
    hid_t access = draw_access(sequence, true);
    hid_t creation = MUST(H5Pcreate(H5P_FILE_CREATE));

    if (dice_one_in(&sequence->dice, 6)) {
        story_tell("      with a user block");
        MUST(H5Pset_userblock(creation, 512 << dice_below(&sequence->dice, 3)));
    }
    if (takes_part(sequence)) {
        const struct path path = joined(sequence->path, is_reference(sequence) ? ".reference" : "", "");

        sequence->file = MUST(H5Fcreate(path.text, H5F_ACC_TRUNC, creation, access));
    }
    for (unsigned i = 0; i < sequence->dataset_count; i++)
        file_create_dataset(sequence, i);
    H5Pclose(creation);
    H5Pclose(access);
}

static void close_file_handles(struct sequence *sequence)
{
    MUST(REACH(H5Fclose)(sequence->file));
    if (sequence->second_file)
        MUST(REACH(H5Fclose)(sequence->second_file));
    sequence->second_file = 0;
}

void file_close(struct sequence *sequence)
{
    const enum closing closing = is_reference(sequence) ? CLOSE_FILE_LAST : sequence->closing;

    if (takes_part(sequence)) {
        crowd_close(&sequence->crowd);
        if (closing != CLOSE_FILE_LAST)
            close_file_handles(sequence);
        for (unsigned i = 0; i < sequence->dataset_count && closing != CLOSE_STRONGLY; i++)
            file_close_handles(sequence, i);
        if (closing == CLOSE_FILE_LAST)
            close_file_handles(sequence);
    }
    synchronise(sequence);
    if (is_parallel(sequence) && sequence->rank == 0)
        EXPECT(access(joined(sequence->path, ".h5sluice", "").text, F_OK) != 0);
}

/* The reference keeps its file open throughout. */
static void open_again(struct sequence *sequence, unsigned flags)
{
    hid_t access = draw_access(sequence, false);
    struct dice openings = dice_fork(&sequence->dice);

    synchronise(sequence);
    if (!is_reference(sequence) && takes_part(sequence)) {
        sequence->file = MUST(REACH(H5Fopen)(sequence->path, flags, access));
        for (unsigned i = 0; i < sequence->dataset_count; i++)
            file_open_handles(sequence, dice_fork(&openings), i, 0);
    }
    H5Pclose(access);
}

static void reopen(struct sequence *sequence, unsigned flags)
{
    if (!is_reference(sequence))
        file_close(sequence);
    open_again(sequence, flags);
}

void file_reopen(struct sequence *sequence)
{
    reopen(sequence, H5F_ACC_RDWR);
}

void file_reopen_read_only(struct sequence *sequence)
{
    story_tell("read-only:");
    reopen(sequence, H5F_ACC_RDONLY);
}

static void copy_file(const char *from, const char *to)
{
    FILE *in = fopen(from, "rb"), *out = fopen(to, "wb");
    char block[1 << 14];

    EXPECT(in && out);
    for (size_t bytes; (bytes = fread(block, 1, sizeof block, in)) > 0;)
        EXPECT(fwrite(block, 1, bytes, out) == bytes);
    EXPECT(fclose(in) == 0 && fclose(out) == 0);
}

static bool copy_folder(const char *from, const char *to)
{
    DIR *folder = opendir(from);

    if (!folder)
        return false;
    EXPECT(mkdir(to, 0700) == 0);
    for (const struct dirent *entry; (entry = readdir(folder));) {
        const char *name = entry->d_name;
        const struct path source = joined(from, "/", name), target = joined(to, "/", name);

        if (strcmp(name, ".") != 0 && strcmp(name, "..") != 0 && !copy_folder(source.text, target.text))
            copy_file(source.text, target.text);
    }
    closedir(folder);
    return true;
}

void file_survive_kill(struct sequence *sequence)
{
    const struct path journals = joined(sequence->path, ".h5sluice", "");
    const struct path file_copy = joined(sequence->path, ".copy", ""),
                      journals_copy = joined(journals.text, ".copy", "");
    bool has_journals = false;

    sequence->killed = sequence->real_kill;
    sequence->recovered |= !sequence->serial;
    bypass_is_on = false; /* h5sluice must see the opening that recovers */
    if (!is_reference(sequence)) {
        fflush(NULL);
        synchronise(sequence);
        if (sequence->real_kill)
            raise(SIGKILL);
        if (sequence->rank == 0) {
            copy_file(sequence->path, file_copy.text);
            has_journals = copy_folder(journals.text, journals_copy.text);
        }
        synchronise(sequence);
        file_close(sequence);
        if (sequence->rank == 0)
            EXPECT(rename(file_copy.text, sequence->path) == 0);
        if (has_journals)
            EXPECT(rename(journals_copy.text, journals.text) == 0);
    }
    open_again(sequence, H5F_ACC_RDWR);
}
