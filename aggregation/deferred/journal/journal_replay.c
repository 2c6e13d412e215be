#include "aggregation/deferred/journal/journal_replay.h"

#include "aggregation/deferred/journal/journal_files.h"
#include "support/numbers.h"

#include <stdlib.h>

/* A stretch should hold fewer pieces than a window does, even of ten million. */
enum { MAX_STRETCHES = 1024 };

/* Records that lie no further apart than this are cheaper to read together, in this much at a time. */
#define NEAR_BYTES (2 * KIB)
#define READ_BEHIND_BYTES (32 * KIB)

/* Consecutive records of a chain. Their pieces lie from `first` to `last` in the order of application. */
struct stretch {
    struct journal_link newest;
    uint64_t oldest_offset;
    uint64_t records;
    struct {
        uint64_t chunk;
        uint64_t stamp;
    } first, last;
};

/* Good until the next call; or NULL. The caller will want nothing before `lowest_offset`. */
static const struct journal_record *load(struct journal_replay *replay, struct journal_link link,
                                         uint64_t lowest_offset, struct failure *failure)
{
    struct journal *journal = replay->window.dataset->file->journal;
    struct journal_link *loaded = &replay->loaded;
    const uint64_t end = link.offset + link.bytes;

    if (link.offset < loaded->offset || end > loaded->offset + loaded->bytes) {
        const bool near = link.offset < loaded->offset && end + NEAR_BYTES >= loaded->offset;
        loaded->bytes =
            near ? larger(link.bytes, smaller(end - lowest_offset, READ_BEHIND_BYTES)) : link.bytes;
        loaded->offset = end - loaded->bytes;
        if (!buffer_reserve(&replay->records, loaded->bytes, 0, failure) ||
            !journal_files_read(journal_files_own(journal, JOURNAL_INDEX, failure), loaded->offset,
                                replay->records.bytes, loaded->bytes, failure))
            return NULL;
    }
    const struct journal_record *record =
        (const void *)(replay->records.bytes + (link.offset - loaded->offset));
    if (record->bytes == link.bytes && journal_record_has_sound_head(record) &&
        journal_record_has_sound_body(record))
        return record;
    failure_record_as(failure, FAILURE_DAMAGED, "the journal's index is damaged");
    return NULL;
}

static void widen(struct stretch *stretch, const struct journal_record *record, const struct grid *grid)
{
    stretch->records++;
    stretch->first.stamp = smaller(stretch->first.stamp, record->stamp.time);
    stretch->last.stamp = larger(stretch->last.stamp, record->stamp.time);
    for (const struct journal_entry *entry = NULL; (entry = journal_record_next(record, entry));) {
        const uint64_t chunk = grid_index(grid, entry->corner);
        stretch->first.chunk = smaller(stretch->first.chunk, chunk);
        stretch->last.chunk = larger(stretch->last.chunk, chunk);
    }
}

bool journal_replay_open(struct journal_replay *replay, const struct dataset *dataset,
                         struct failure *failure)
{
    const struct journal_chain *chain = map_get(&dataset->file->journal->chains, dataset->address);

    *replay = (struct journal_replay){.window = {.dataset = dataset}};
    if (!chain)
        return true;
    const uint64_t stretch_records = divide_up(chain->records, MAX_STRETCHES);
    replay->stretches =
        failure_calloc(failure, smaller(chain->records, MAX_STRETCHES), sizeof(struct stretch));
    if (!replay->stretches)
        return false;

    struct journal_link link = chain->head;
    for (uint64_t i = 0; i < chain->records; i++) {
        if (i % stretch_records == 0)
            replay->stretches[replay->stretch_count++] =
                (struct stretch){.newest = link, .first = {UINT64_MAX, UINT64_MAX}};
        const struct journal_record *record = load(replay, link, 0, failure);
        if (!record || !journal_window_accepts(&replay->window, record, failure))
            return false;
        struct stretch *stretch = &replay->stretches[replay->stretch_count - 1];
        widen(stretch, record, &dataset->grid);
        stretch->oldest_offset = link.offset;
        link = record->previous;
    }
    return true;
}

void journal_replay_close(struct journal_replay *replay)
{
    journal_window_free(&replay->window);
    free(replay->stretches);
    buffer_free(&replay->records);
}

static bool reaches_into(const struct stretch *stretch, const struct journal_window *window, int rank)
{
    const struct piece first = {.chunk = stretch->first.chunk, .stamp = stretch->first.stamp, .rank = rank};
    const struct piece last = {.chunk = stretch->last.chunk, .stamp = stretch->last.stamp, .rank = rank};

    /* Chunks that are overwritten again and again are in every stretch, so only stamps tell those apart. */
    if (window->start.chunk == window->end.chunk &&
        (last.stamp < window->start.stamp || first.stamp > window->end.stamp))
        return false;
    return piece_compare(&last, &window->start) >= 0 && piece_compare(&first, &window->end) < 0;
}

static bool offer_stretch(struct journal_replay *replay, const struct stretch *stretch,
                          struct failure *failure)
{
    struct journal_window *window = &replay->window;
    const int rank = window->dataset->file->team.rank;
    struct journal_link link = stretch->newest;

    if (!reaches_into(stretch, window, rank))
        return true;
    for (uint64_t i = 0; i < stretch->records; i++) {
        const struct journal_record *record = load(replay, link, stretch->oldest_offset, failure);
        if (!record || !journal_window_offer(window, record, rank, failure))
            return false;
        link = record->previous;
    }
    return true;
}

/*
 * Programs mostly write in rising order, so going forward in time from the window's start finds its end
 * soonest. The stretches before that come last.
 */
bool journal_replay_fill(struct journal_replay *replay, struct failure *failure)
{
    const size_t count = replay->stretch_count;
    size_t later = count;

    journal_window_advance(&replay->window);
    while (later > 0 && replay->stretches[later - 1].last.stamp < replay->window.start.stamp)
        later--;
    for (size_t i = count; i-- > 0;)
        if (!offer_stretch(replay, &replay->stretches[(later + i) % count], failure))
            return false;
    journal_window_sort(&replay->window);
    return true;
}
