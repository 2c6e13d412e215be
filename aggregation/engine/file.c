#include "aggregation/engine/file.h"

#include "support/log.h"
#include "support/mpi/cores.h"
#include "support/numbers.h"
#include "support/text.h"

/* Each time that memory runs out, BUFFER is divided by this. */
enum { ECONOMY = 4 };

bool file_economise(struct file *file, size_t chunk_bytes, const struct failure *failure)
{
    if (file->economising && file->settings.buffer_bytes <= chunk_bytes)
        return false;
    if (!file->economising && file->team.rank == 0)
        log_warning("%s is written in smaller rounds and on one thread from now on: rank %d: %s",
                    text_word(file->name).text, failure->rank, failure->cause);
    file->economising = true;
    file->settings.buffer_bytes = divide_up(file->settings.buffer_bytes, ECONOMY);
    file->settings.threads = 1;
    engine_release(file->engine);
    return true;
}

void file_count_threads(struct file *file)
{
    if (file->threads > 0)
        return;
    unsigned spare = cores_available(&file->team);
    file->threads = file->settings.threads ? file->settings.threads : spare;
}

uint64_t file_round_bytes(const struct file *file)
{
    const uint64_t share = engine_budget_bytes(&file->settings, FOR_ROUNDS);
    const uint64_t taken = file->team.size == 1 ? engine_serial_bytes(file->engine) : 0;

    return share - smaller(taken, share / 4 * 3);
}

void file_note_change(struct file *file)
{
    file->last_change = ++file->engine->last_change;
    if (file->has_cached_chunks)
        chunk_cache_drop(&file->engine->chunk_cache, file);
    file->has_cached_chunks = false;
}
