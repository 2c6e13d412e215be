#include "interpose/registry/open_datasets.h"

#include "aggregation/deferred/journal/journal.h"
#include "interpose/registry/rulings.h"
#include "interpose/report/report_storage.h"
#include "support/text.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* For an MPI-IO file when memory is short. Only one library has such files, so its lock guards this. */
static struct open_dataset spare;

static void set_names(struct open_dataset *open, const char *name, const char *label)
{
    open->name = name;
    open->dataset.label = label;
    open->entry = open_files_entry(open->file, name);
    open->entry->chunk_bytes = open->dataset.grid.chunk_bytes;
    open->dataset.tally = &open->entry->tally;
    if (open->file->report)
        report_storage_describe(&open->entry->storage, &open->dataset);
}

/* One call gives nearly any name. That matters because each may be a search, which all ranks must make alike.
 */
void open_datasets_learn_name(struct open_dataset *open, hid_t id)
{
    char start[TEXT_WORD_BYTES];
    const ssize_t length = h5.Iget_name(id, start, sizeof start);
    const size_t name_bytes = (size_t)length + 1;
    char *names = length > 0 && !open->names ? malloc(name_bytes + TEXT_WORD_BYTES) : NULL;

    open->awaits_search = false;
    if (!names)
        return;
    if (name_bytes <= sizeof start)
        memcpy(names, start, name_bytes);
    else
        h5.Iget_name(id, names, name_bytes);
    memcpy(names + name_bytes, text_word(names).text, TEXT_WORD_BYTES);
    open->names = names;
    set_names(open, names, names + name_bytes);
    if (*open->stand_in_name)
        report_rename(open->file->report, open->stand_in_name, open->name);
}

static bool defers(const struct open_dataset *open)
{
    return open_files_can_defer(open->file) &&
           (dataset_is_set_to_defer(&open->dataset) || open->dataset.has_compress_pipeline ||
            open->file->file.journal->background);
}

/* The rules of a virtual dataset's sources are unknown, and may ask for zlib's bytes. */
static enum path find_path(const struct open_dataset *open)
{
    const struct file *file = &open->file->file;

    if (file->read_only)
        return PATH_FORWARD;
    if (open->file->is_serial)
        return !open->dataset.refusal || (open->dataset.is_virtual && !*file->settings.rules_path)
                   ? PATH_SERIAL
                   : PATH_FORWARD;
    if (open->dataset.refusal)
        return PATH_FORWARD;
    return defers(open) ? PATH_JOURNAL : PATH_DIRECT;
}

void open_datasets_choose_path(struct open_dataset *open)
{
    open->path = find_path(open);
    open->dataset.keeps_chunks = open->file->file.read_only || open->path == PATH_JOURNAL;
}

struct open_dataset *open_datasets_adopt(struct open_file *file, hid_t id, uint64_t address, bool has_name,
                                         struct failure *failure)
{
    struct open_dataset *open = failure_calloc(failure, 1, sizeof *open);
    struct failure own = {0};

    if (!open && file->is_serial)
        return NULL;
    if (!open)
        open = memset(&spare, 0, sizeof spare);
    struct dataset *dataset = &open->dataset;
    open->file = open_files_hold(file);
    dataset->file = &file->file;
    dataset->id = id;
    dataset->address = address;

    /* Even after a failure, this rank must learn whether the others route, and read what they read. */
    if (file->file.rules)
        dataset->ruling = rulings_find(file, id, address, has_name || file->file.team.size == 1, &own);
    dataset_describe(dataset, &own);
    dataset->routes_reads = !dataset->refusal && !own.failed && file->file.reads &&
                            (file->file.settings.reads || dataset->has_compress_pipeline);
    if (own.failed && file->is_serial)
        dataset->refusal = "out-of-memory";
    open_datasets_choose_path(open);
    if (file->file.read_only)
        dataset->refusal = "read-only";

    open->awaits_search = true;
    if (has_name)
        open_datasets_learn_name(open, id);
    if (!open->names) {
        snprintf(open->stand_in_name, sizeof open->stand_in_name, "(unnamed:%" PRIx64 ")", address);
        set_names(open, open->stand_in_name, NO_NAME);
    }
    failure_pass_on(failure, &own);
    return open;
}

void open_datasets_changed(struct open_dataset *open)
{
    if (!open->is_unflushed && !LIST_EMPTY(&open->handles)) {
        LIST_INSERT_HEAD(&open->file->unflushed, open, among_unflushed);
        open->is_unflushed = true;
    }
}

void open_datasets_flushed(struct open_dataset *open)
{
    if (open->is_unflushed)
        LIST_REMOVE(open, among_unflushed);
    open->is_unflushed = false;
    gzip_filter_drop(&open->writes.ahead);
}

void open_datasets_gone(struct open_dataset *open)
{
    struct open_file *file = open->file;

    open_datasets_flushed(open);
    if (map_get(&file->datasets, open->dataset.address) == open)
        map_remove(&file->datasets, open->dataset.address);
    if (open->path == PATH_JOURNAL && file->file.has_cached_chunks)
        file_note_change(&file->file);
    file->file.engine->hdf5_cache_bytes -= open->hdf5_cache_bytes;
    open->hdf5_cache_bytes = 0;
    if (!file->refusal)
        report_sample_end(&open->sample, open->entry, &open->dataset);
}

struct open_dataset *open_datasets_hold(struct open_dataset *open)
{
    if (open)
        open->references++;
    return open;
}

void open_datasets_release(struct open_dataset *open)
{
    if (!open || --open->references > 0)
        return;
    open_datasets_gone(open);
    dataset_forget(&open->dataset);
    open_files_release(open->file);
    free(open->names);
    if (open != &spare)
        free(open);
}
