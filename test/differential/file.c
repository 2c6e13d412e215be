#include "file.h"

#include "metadata.h"
#include "story.h"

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

/* Messages are what a sequence's time goes on, so the tiniest are for the small datasets. */
static void draw_fragment(struct sequence *sequence)
{
    enum { MOST_FRAGMENTS = 500 };
    static const size_t sizes[] = {1, 1, 7, 61, 1000};
    size_t bytes = PICK(&sequence->dice, sizes);
    char value[32] = "";

    for (unsigned i = 0; i < sequence->dataset_count; i++) {
        size_t least = dataset_most_bytes(&sequence->datasets[i]) / MOST_FRAGMENTS;

        bytes = bytes > least ? bytes : least;
    }
    if (dice_one_in(&sequence->dice, 2))
        snprintf(value, sizeof value, "%zu", bytes);
    story_tell("      H5SLUICE_FRAGMENT=%s", value);
    setenv("H5SLUICE_FRAGMENT", value, true);
}

static void draw_mode_settings(struct sequence *sequence)
{
    /* COMPRESS defers by itself. With DEFER beside it, no write bypasses the journals. */
    bool defer = sequence->deferred && (sequence->mode == MODE_DEFER || dice_one_in(&sequence->dice, 6));
    char least[32];

    snprintf(least, sizeof least, "%zu", sequence->compress_min_bytes);
    story_tell("      H5SLUICE_DEFER=%d, COMPRESS=%s, COMPRESS_MIN_BYTES=%s, WAIT=%s", defer,
               sequence->pipeline, least, sequence->wait);
    setenv("H5SLUICE_SERIAL", sequence->all_serial ? "1" : "0", true);
    setenv("H5SLUICE_DEFER", defer ? "1" : "0", true);
    setenv("H5SLUICE_COMPRESS", sequence->pipeline, true);
    setenv("H5SLUICE_COMPRESS_MIN_BYTES", least, true);
    setenv("H5SLUICE_WAIT", sequence->wait, true);

    /* A kill would lose what is still in the background. A small BUFFER sends even small writes there. */
    sequence->in_background = dice_one_in(&sequence->dice, 3) && !sequence->real_kill;
    story_tell("      H5SLUICE_BACKGROUND=%d", sequence->in_background);
    setenv("H5SLUICE_BACKGROUND", sequence->in_background ? "1" : "0", true);
    if (!dice_one_in(&sequence->dice, 4) && sequence->in_background) {
        story_tell("      H5SLUICE_THREADS=2, and BUFFER no less than 40K");
        setenv("H5SLUICE_THREADS", "2", true);
        const char *buffer = getenv("H5SLUICE_BUFFER");
        if (buffer && (*buffer == '1' || *buffer == '6'))
            setenv("H5SLUICE_BUFFER", "40K", true);
    }

    /* COMPRESS routes the reads of its own datasets by itself. */
    bool reads = dice_one_in(&sequence->dice, 2) || sequence->always_routes_reads;
    story_tell("      H5SLUICE_READS=%d", reads);
    setenv("H5SLUICE_READS", reads ? "1" : "0", true);
    sequence->routes_reads = reads || sequence->mode == MODE_COMPRESS;
}

/* An empty value is the default. The reference has no h5sluice to read them. */
static void draw_settings(struct sequence *sequence)
{
    static const struct {
        const char *name, *values[8];
    } settings[] = {
        {"H5SLUICE_OWNER", {"", "", "", "balanced", "writer", "writer", "writer", "writer"}},
        {"H5SLUICE_BUFFER", {"", "", "", "", "1", "1K", "6K", "200K"}},
        {"H5SLUICE_LINK_THRESHOLD", {"", "", "0", "0", "1", "3", "1000000", "1000000"}},
        {"H5SLUICE_THREADS", {"", "", "1", "1", "1", "2", "3", "3"}},
        {"H5SLUICE_DEFLATE", {"", "", "", "fast", "fast", "small", "small", "zlib"}},
        {"H5SLUICE_JOURNAL_LIMIT", {"", "", "", "", "", "1", "1K", "20K"}},
    };

    for (size_t i = 0; i < COUNT_OF(settings); i++) {
        const char *value = PICK(&sequence->dice, settings[i].values);

        story_tell("      %s=%s", settings[i].name, value);
        setenv(settings[i].name, value, true);
    }
    draw_fragment(sequence);

    /* A tiny buffer takes seconds to pass a huge dataset through. */
    for (unsigned i = 0; i < sequence->dataset_count; i++)
        if (sequence->datasets[i].huge)
            setenv("H5SLUICE_BUFFER", "", true);
    if (sequence->only_zlib)
        setenv("H5SLUICE_DEFLATE", "zlib", true);
    draw_mode_settings(sequence);
}

/* h5sluice holds as many chunks as HDF5's cache would, and must store them before a strong close. */
static void draw_serial_access(struct sequence *sequence, hid_t access)
{
    static const size_t sizes[] = {0, 0, 500, 4000, 1 << 20};
    const size_t cache_bytes = PICK(&sequence->dice, sizes);

    sequence->closing = dice_below(&sequence->dice, CLOSINGS);
    story_tell("      chunk cache %zu, closing %d", cache_bytes, sequence->closing);
    if (is_reference(sequence))
        return;
    MUST(H5Pset_cache(access, 0, 101, cache_bytes, 0.75));
    if (sequence->closing == CLOSE_STRONGLY)
        MUST(H5Pset_fclose_degree(access, H5F_CLOSE_STRONG));
}

static hid_t draw_access(struct sequence *sequence, bool may_be_serial)
{
    struct dice *dice = &sequence->dice;
    hid_t access = MUST(H5Pcreate(H5P_FILE_ACCESS));
    bool aligned = dice_one_in(dice, 6);
    hsize_t threshold = dice_between(dice, 1, 100), alignment = 1 << dice_between(dice, 3, 9);

    sequence->serial = (dice_one_in(dice, 7) && may_be_serial) || sequence->all_serial;
    sequence->deferred = !sequence->serial && (sequence->mode == MODE_COMPRESS ||
                                               (sequence->mode == MODE_DEFER && !dice_one_in(dice, 6)));
    story_tell("open %s: serial %d, deferred %d, aligned %d", sequence->path, sequence->serial,
               sequence->deferred, aligned);
    metadata_draw(sequence, access);
    draw_settings(sequence);

    MUST(H5Pset_libver_bounds(access, sequence->oldest_format, sequence->newest_format));
    if (sequence->all_serial)
        draw_serial_access(sequence, access);
    if (aligned)
        MUST(H5Pset_alignment(access, threshold, alignment));
    if (is_parallel(sequence))
        MUST(H5Pset_fapl_mpio(access, sequence->team, MPI_INFO_NULL));
    if (is_reference(sequence))
        MUST(H5Pset_fapl_core(access, 1 << 16, false));
    return access;
}

static void open_handles(struct sequence *sequence, struct dice *dice, int first)
{
    for (unsigned i = 0; i < sequence->dataset_count; i++)
        for (int h = first; h < HANDLES; h++)
            sequence->handles[i][h] =
                opening_open(opening_draw(dice), sequence->file, sequence->datasets[i].name);
}

void file_create(struct sequence *sequence)
{
    /* COMPRESS leaves a serial file alone. */
    hid_t access = draw_access(sequence, sequence->mode != MODE_COMPRESS);
    hid_t creation = MUST(H5Pcreate(H5P_FILE_CREATE));
    struct dice openings = dice_fork(&sequence->dice);

    if (dice_one_in(&sequence->dice, 6)) {
        story_tell("      with a user block");
        MUST(H5Pset_userblock(creation, 512 << dice_below(&sequence->dice, 3)));
    }
    /* Parallel HDF5 refuses or garbles many of these writes to filtered datasets. */
    bool unfiltered = is_reference(sequence) || sequence->alone;
    if (takes_part(sequence)) {
        const struct path path = joined(sequence->path, is_reference(sequence) ? ".reference" : "", "");

        sequence->file = MUST(H5Fcreate(path.text, H5F_ACC_TRUNC, creation, access));
        for (unsigned i = 0; i < sequence->dataset_count; i++) {
            const struct dataset *dataset = &sequence->datasets[i];

            sequence->handles[i][0] = dataset_create(
                dataset, sequence->file, unfiltered ? dataset->unfiltered_creation : dataset->creation);
        }
        open_handles(sequence, &openings, 1);
    }
    H5Pclose(creation);
    H5Pclose(access);
}

void file_close(struct sequence *sequence)
{
    const enum closing closing = is_reference(sequence) ? CLOSE_FILE_LAST : sequence->closing;

    if (takes_part(sequence)) {
        crowd_close(&sequence->crowd);
        if (closing != CLOSE_FILE_LAST)
            MUST(H5Fclose(sequence->file));
        for (unsigned i = 0; i < sequence->dataset_count && closing != CLOSE_STRONGLY; i++)
            for (int h = 0; h < HANDLES; h++)
                MUST((h == 0 ? H5Dclose : H5Oclose)(sequence->handles[i][h]));
        if (closing == CLOSE_FILE_LAST)
            MUST(H5Fclose(sequence->file));
    }
    synchronise(sequence);
    if (is_parallel(sequence) && sequence->rank == 0)
        EXPECT(access(joined(sequence->path, ".h5sluice", "").text, F_OK) != 0);
}

/* The reference keeps its file open throughout. */
static void open_again(struct sequence *sequence, unsigned flags)
{
    hid_t access = draw_access(sequence, true);
    struct dice openings = dice_fork(&sequence->dice);

    synchronise(sequence);
    if (!is_reference(sequence) && takes_part(sequence)) {
        sequence->file = MUST(H5Fopen(sequence->path, flags, access));
        open_handles(sequence, &openings, 0);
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
    sequence->only_zlib = false; /* recovery runs under the default settings */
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
