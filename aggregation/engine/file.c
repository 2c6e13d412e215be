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

void file_note_change(struct file *file, uint64_t address)
{
    struct changes *changes = &file->changes;

    *(address ? &changes->to_dataset[hash_mix(0, address) % CHANGE_SLOTS] : &changes->to_any) =
        ++file->engine->last_change;
}

uint64_t file_last_change(const struct file *file, uint64_t address)
{
    return larger(file->changes.to_any, file->changes.to_dataset[hash_mix(0, address) % CHANGE_SLOTS]);
}
