#include "aggregation/deferred/journal/journal_release.h"

#include "aggregation/deferred/journal/journal_files.h"
#include "support/numbers.h"

#include <fcntl.h>
#include <stdlib.h>
#include <sys/statvfs.h>

static const struct journal_data *data_of(const struct piece *piece)
{
    return piece->in_source;
}

bool journal_release_is_urgent(const struct journal *journal, uint64_t bytes)
{
    struct statvfs status;
    return statvfs(journal->folder.path, &status) == 0 &&
           saturating_product(status.f_bavail, status.f_frsize) < bytes;
}

void journal_release_cut(const struct journal_release *release, struct journal_window *window, uint64_t bytes)
{
    const struct piece *items = window->pieces.items;
    uint64_t taken = release->bytes;

    for (size_t i = 0; i < window->pieces.count; taken += data_of(&items[i++])->bytes)
        if (i > 0 && taken >= bytes && items[i].chunk != items[i - 1].chunk) {
            journal_window_cut(window, items[i].chunk, 0, 0);
            return;
        }
}

static bool extend(struct journal_data *range, const struct journal_data *next)
{
    const bool follows = range->rank == next->rank && range->offset + range->bytes == next->offset;

    range->bytes += follows ? next->bytes : 0;
    return follows;
}

void journal_release_note(struct journal_release *release, const struct journal_window *window)
{
    for (size_t i = 0; i < window->pieces.count && window->pieces.items[i].chunk < window->end.chunk; i++) {
        const struct journal_data *data = data_of(&window->pieces.items[i]);
        release->bytes += data->bytes;
        if (!(release->count > 0 && extend(&release->ranges[release->count - 1], data)) &&
            MEMORY_GROW(&release->ranges, &release->capacity, release->count + 1, NULL))
            release->ranges[release->count++] = *data;
    }
}

static int compare_ranges(const void *a, const void *b)
{
    const struct journal_data *x = a;
    const struct journal_data *y = b;
    return x->rank != y->rank ? compare(x->rank, y->rank) : compare(x->offset, y->offset);
}

/* Where holes cannot be punched, the space comes back when the commit ends. */
void journal_release_run(struct journal_release *release, struct journal *journal)
{
    enum { SMALLEST_BLOCK_BYTES = 4096 };

    if (release->count > 1)
        qsort(release->ranges, release->count, sizeof *release->ranges, compare_ranges);
    for (size_t i = 0; i < release->count;) {
        struct journal_data range = release->ranges[i++];
        while (i < release->count && extend(&range, &release->ranges[i]))
            i++;
        if (range.bytes >= SMALLEST_BLOCK_BYTES)
            fallocate(journal_files_get(journal, (int)range.rank, JOURNAL_DATA, NULL),
                      FALLOC_FL_PUNCH_HOLE | FALLOC_FL_KEEP_SIZE, (off_t)range.offset, (off_t)range.bytes);
    }
    release->count = 0;
    release->bytes = 0;
}
