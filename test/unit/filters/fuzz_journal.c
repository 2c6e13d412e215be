/*
 * Fuzzes the reader of abandoned journals. The input is a list of edits to a sound state, index, data and
 * undo log, whose checksums are then mostly set again. The files are examined, rolled back and applied to
 * chunks.
 */
#include "aggregation/deferred/abandoned.h"
#include "aggregation/deferred/journal/journal_files.h"
#include "aggregation/deferred/journal/journal_scan.h"
#include "aggregation/deferred/journal/journal_source.h"
#include "aggregation/deferred/journal/journal_state.h"
#include "aggregation/deferred/journal/undo_log.h"
#include "aggregation/geometry/coverage.h"
#include "filters/crc32.h"
#include "support/numbers.h"

#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#define FOLDER "journals"
#define REQUIRE(condition) ((condition) ? (void)0 : abort())

enum { ADDRESS = 800, ELEMENT_BYTES = 4, CHUNK_ELEMENTS = 8 * 16, IMAGE_WORDS = 256 };
enum { DATA, INDEX, UNDO, STATE, HDF5_FILE, IMAGES };

static const char *const paths[IMAGES] = {FOLDER "/0.data", FOLDER "/0.index", FOLDER "/0.undo",
                                          FOLDER "/state", "out.h5"};

static struct image {
    uint64_t words[IMAGE_WORDS];
    size_t bytes;
} sound[IMAGES];

static struct engine engine;
static struct file file = {.engine = &engine};
static struct dataset dataset = {
    .file = &file,
    .address = ADDRESS,
    .grid = {2, ELEMENT_BYTES, CHUNK_ELEMENTS, (size_t)CHUNK_ELEMENTS *ELEMENT_BYTES, {8, 16}, {16, 30}},
};

/* The disk would only slow the runs. */
int fsync(int fd)
{
    (void)fd;
    return 0;
}

/* The reader calls neither of these two, and the real ones need MPI. */
struct stamp shared_clock_stamp(struct shared_clock *clock)
{
    (void)clock;
    abort();
}

void shared_clock_outwait(const struct shared_clock *clock, struct stamp stamp)
{
    (void)clock;
    (void)stamp;
    abort();
}

static void *at(struct image *image, size_t offset)
{
    return (char *)image->words + offset;
}

static void *extend(struct image *image, size_t bytes)
{
    image->bytes += bytes;
    REQUIRE(image->bytes <= sizeof image->words);
    return at(image, image->bytes - bytes);
}

/* With no layout, the piece is a stored chunk. */
static void add_record(uint64_t chunk, const struct layout *layout, const uint8_t *kept, bool packed)
{
    static uint64_t stamp;
    const struct grid *grid = &dataset.grid;
    const struct piece piece = {
        .bytes = layout ? layout->elements * ELEMENT_BYTES : 24, .in_chunk = layout, .kept = kept};
    const size_t coordinate_bytes = grid->dimensions * sizeof(uint64_t);
    struct journal_data data = {sound[DATA].bytes, piece.bytes};
    struct failure failure = {0};
    struct pipeline packing;

    if (packed && journal_source_packing(&packing, ELEMENT_BYTES)) {
        size_t bytes = 0;
        REQUIRE(pipeline_encode(&packing, engine_codecs(&engine, 0, &failure), (uint32_t[CHUNK_ELEMENTS]){1},
                                piece.bytes, at(&sound[DATA], data.offset), &bytes, &failure));
        data = (struct journal_data){data.offset, bytes, .shuffle_bytes = ELEMENT_BYTES};
    }
    extend(&sound[DATA], data.bytes);

    const size_t entry_bytes =
        sizeof(struct journal_entry) + coordinate_bytes + piece_descriptor_bytes(&piece, ELEMENT_BYTES);
    struct journal_record *record = extend(&sound[INDEX], sizeof *record + coordinate_bytes);
    struct journal_entry *entry = extend(&sound[INDEX], entry_bytes);
    *record = (struct journal_record){.bytes = sizeof *record + coordinate_bytes + entry_bytes,
                                      .address = ADDRESS,
                                      .shape = journal_record_shape(grid),
                                      .dimensions = grid->dimensions,
                                      .stamp = {++stamp}};
    memcpy(record + 1, grid->extent, coordinate_bytes);
    *entry = (struct journal_entry){entry_bytes, data};
    grid_corner(grid, chunk, entry->corner);
    piece_to_descriptor(&piece, ELEMENT_BYTES, entry->corner + grid->dimensions);
}

static void make_sound_images(void)
{
    const struct strided_layout blocks = {{18, 2}, {{3, 16, 3}, {6, 1, 2, 4, 1}}};
    const struct strided_layout stretch = {{64, 1}, {{64, 1, 64}}};
    const struct {
        struct layout layout;
        struct run runs[2];
    } runs = {{7, 0, 2}, {{40, 3}, {2, 7}}};

    REQUIRE(grid_set_extent(&dataset.grid, dataset.grid.max_extent));
    add_record(0, &stretch.layout, NULL, true);
    add_record(0, &blocks.layout, NULL, false);
    add_record(1, &runs.layout, (uint8_t[ELEMENT_BYTES]){1}, false);
    add_record(3, NULL, NULL, false);

    unsigned char *superblock = extend(&sound[HDF5_FILE], SUPERBLOCK_BYTES);
    memcpy(superblock, "\211HDF\r\n\032\n\2\10\10", 12);
    for (uint64_t i = 0; i < 2; i++) {
        struct log_record *record = extend(&sound[UNDO], sizeof *record + 16);
        *record = (struct log_record){.stamp = i, .offset = i * 100, .bytes = 16};
        memcpy(record + 1, superblock + record->offset, record->bytes);
    }
    struct journal_state *state = extend(&sound[STATE], sizeof *state);
    *state = (struct journal_state){"h5sluice", 1, .ranks = 1,
                                    .superblocks = {journal_state_fingerprint(superblock, 0).hash}};
}

struct edit {
    uint8_t image;
    uint8_t word;
    uint8_t kind;
    uint8_t value;
};

static void apply_edit(struct image *images, struct edit edit)
{
    struct image *image = &images[edit.image < IMAGES ? edit.image : INDEX];
    uint64_t *word = &image->words[edit.word % (image->bytes / sizeof *word + 1) % IMAGE_WORDS];
    const unsigned shift = edit.kind / 4;

    if (edit.kind == UINT8_MAX)
        image->bytes = smaller(image->bytes, edit.word * sizeof *word + edit.value % sizeof *word);
    else if (edit.kind % 4 == 0)
        *word = edit.value;
    else if (edit.kind % 4 == 1)
        *word += (uint64_t)(int8_t)edit.value;
    else if (edit.kind % 4 == 2)
        *word ^= (uint64_t)edit.value << shift;
    else
        *word = UINT64_MAX >> shift;
}

static void seal_entries(struct journal_record *record, struct image *data)
{
    for (const struct journal_entry *entry = NULL; (entry = journal_record_next(record, entry));) {
        struct journal_data *place = (struct journal_data *)&entry->data;
        if (place->offset <= data->bytes && place->bytes <= data->bytes - place->offset)
            place->checksum = crc32_of(0, at(data, place->offset), place->bytes);
    }
}

static void seal_index(struct image *index, struct image *data)
{
    struct journal_record *record;

    for (size_t offset = 0; offset + sizeof *record <= index->bytes; offset += record->bytes) {
        record = at(index, offset);
        record->head_checksum = crc32_of(0, &record->body_checksum, sizeof *record - sizeof(uint32_t));
        if (!journal_record_has_sound_head(record) || record->bytes > index->bytes - offset)
            return;
        journal_record_seal(record);
        if (journal_record_has_sound_body(record))
            seal_entries(record, data);
        journal_record_seal(record);
    }
}

static void seal(struct image *images)
{
    struct journal_state *state = at(&images[STATE], 0);
    struct log_record *record;

    state->checksum = crc32_of(0, &state->ranks, sizeof *state - offsetof(struct journal_state, ranks));
    seal_index(&images[INDEX], &images[DATA]);
    for (size_t offset = 0; offset + sizeof *record <= images[UNDO].bytes; offset += record->bytes) {
        record = at(&images[UNDO], offset);
        offset += sizeof *record;
        const bool fits = record->bytes <= images[UNDO].bytes - offset;
        record->body_checksum = fits ? crc32_of(0, record + 1, record->bytes) : 0;
        record->head_checksum = crc32_of(0, &record->body_checksum, sizeof *record - sizeof(uint32_t));
        if (!fits || record->bytes % sizeof(uint64_t) != 0)
            return;
    }
}

static bool apply_piece(const struct piece *piece, struct source *source, struct failure *failure)
{
    const bool stored = piece_is_prefiltered(piece);
    void *chunk = malloc(stored ? piece->bytes : dataset.grid.chunk_bytes);
    struct coverage coverage;
    const bool applied = stored ? source->read(source, piece, 0, chunk, piece->bytes, failure)
                                : coverage_measure(piece, 1, CHUNK_ELEMENTS, CHUNK_ELEMENTS, &engine.bitmap,
                                                   &coverage, failure) &&
                                      piece_apply(piece, ELEMENT_BYTES, source, chunk, failure);

    free(chunk);
    return applied;
}

/* Gives the number of pieces that were applied. */
static size_t recover(struct image *images)
{
    struct journal_window window = {.dataset = &dataset};
    struct failure failure = {0};
    size_t count = 0;

    for (int i = 0; i < IMAGES; i++) {
        const int fd = open(paths[i], O_WRONLY | O_CREAT, S_IRUSR | S_IWUSR);
        REQUIRE(journal_files_write(fd, 0, images[i].words, images[i].bytes, &failure) &&
                ftruncate(fd, (off_t)images[i].bytes) == 0);
        close(fd);
    }
    const enum abandoned_verdict found = abandoned_examine(&file.journal, &(struct journal_folder){FOLDER},
                                                           paths[HDF5_FILE], &engine, true, &failure);
    REQUIRE(found != ABANDONED_UNUSABLE || *failure.cause);
    if (found == ABANDONED_PENDING && abandoned_roll_back(file.journal, paths[HDF5_FILE], &failure) &&
        journal_scan_fill(file.journal, &window, false, &failure))
        while (count < window.pieces.count &&
               apply_piece(&window.pieces.items[count], journal_scan_source(file.journal), &failure))
            count++;
    journal_window_free(&window);
    journal_free(file.journal);
    return count;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t bytes)
{
    enum { MOST_EDITS = 8 };
    static struct image images[IMAGES];

    if (sound[STATE].bytes == 0) {
        mkdir(FOLDER, S_IRWXU);
        make_sound_images();
        seal(sound);
        REQUIRE(recover(sound) == 4);
    }
    if (bytes == 0)
        return 0;

    /* More edits would leave nothing that is sound. */
    const size_t edits = smaller((bytes - 1) / sizeof(struct edit), 1 + data[0] % MOST_EDITS);
    memcpy(images, sound, sizeof images);
    for (size_t i = 0; i < edits; i++)
        apply_edit(images, ((const struct edit *)(data + 1))[i]);
    if (data[0] < UINT8_MAX - MOST_EDITS)
        seal(images);
    recover(images);
    return 0;
}
