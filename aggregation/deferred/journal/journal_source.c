#include "aggregation/deferred/journal/journal_source.h"

#include "aggregation/deferred/journal/journal_files.h"
#include "filters/crc32.h"

#include <fcntl.h>
#include <inttypes.h>
#include <string.h>
#include <unistd.h>

bool journal_source_packing(struct pipeline *packing, uint32_t element_bytes)
{
    packing->deflate_mode = DEFLATE_FAST;
    packing->element_bytes = element_bytes;
    packing->stage_count = 0;
    return pipeline_append(packing, FILTER_SHUFFLE, &element_bytes, 1) &&
           pipeline_append(packing, FILTER_LZ4, NULL, 0);
}

static bool check(const struct journal_data *data, const void *stored, struct failure *failure)
{
    return crc32_of(0, stored, data->bytes) == data->checksum ||
           FAILURE_AS(failure, FAILURE_DAMAGED, "the journal %" PRIu64 ".data is damaged at byte %" PRIu64,
                      data->rank, data->offset);
}

/* Leaves all of the piece, checked and unpacked, in the engine's first buffer for one. */
static bool load_whole(struct journal *journal, const struct piece *piece, struct failure *failure)
{
    const struct journal_data *data = piece->in_source;
    struct engine *engine = journal->engine;
    struct buffer *stored = &engine->piece[data->shuffle_bytes > 0];
    struct pipeline packing;

    if (!buffer_reserve(stored, data->bytes, 0, failure) ||
        !journal_files_read(journal_files_get(journal, (int)data->rank, JOURNAL_DATA, failure), data->offset,
                            stored->bytes, data->bytes, failure) ||
        !check(data, stored->bytes, failure))
        return false;
    if (data->shuffle_bytes == 0)
        return true;

    struct pipeline_state *codecs = engine_codecs(engine, 0, failure);
    if (!journal_source_packing(&packing, data->shuffle_bytes))
        return FAILURE_AS(failure, FAILURE_UNSUPPORTED, "reading the journals needs liblz4");
    return codecs && buffer_reserve(engine->piece, piece->bytes, 0, failure) &&
           pipeline_decode(&packing, codecs, 0, stored->bytes, data->bytes, engine->piece->bytes,
                           piece->bytes, failure);
}

static bool read_piece(struct source *source, const struct piece *piece, uint64_t position, void *out,
                       size_t bytes, struct failure *failure)
{
    struct journal_source *own = (struct journal_source *)source;
    const struct journal_data *data = piece->in_source;
    struct journal *journal = own->journal;
    struct engine *engine = journal->engine;

    /* What this job has just written is trusted as far as the file itself is. */
    if (data->shuffle_bytes == 0 && !journal->abandoned)
        return journal_files_read(
            own->fd >= 0 ? own->fd : journal_files_get(journal, (int)data->rank, JOURNAL_DATA, failure),
            data->offset + position, out, bytes, failure);

    /* A piece is read from its start, and mostly to its end before the next. */
    if (position == 0 || engine->unpacked != data) {
        engine->unpacked = load_whole(journal, piece, failure) ? data : NULL;
        own->found_damage |= failure_is(failure, FAILURE_DAMAGED);
        if (!engine->unpacked)
            return false;
    }
    memcpy(out, engine->piece->bytes + position, bytes);
    return true;
}

struct journal_source journal_source_of(struct journal *journal)
{
    return (struct journal_source){{.read = read_piece}, journal, .fd = -1};
}

struct journal_source journal_source_open(struct journal *journal, const struct pieces *pieces)
{
    struct journal_source source = journal_source_of(journal);
    bool plain = pieces->count > 0 && !journal->abandoned;

    for (size_t i = 0; i < pieces->count && plain; i++)
        plain = ((const struct journal_data *)pieces->items[i].in_source)->shuffle_bytes == 0;
    if (plain)
        source.fd = fcntl(journal_files_own(journal, JOURNAL_DATA, NULL), F_DUPFD_CLOEXEC, 0);
    source.source.thread_safe = source.fd >= 0;
    return source;
}

void journal_source_close(struct journal_source *source)
{
    if (source->fd >= 0)
        close(source->fd);
}
