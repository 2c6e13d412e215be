#include "interpose/handles.h"

#include "aggregation/storage.h"
#include "interpose/compress.h"
#include "support/text.h"

#include <inttypes.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static struct map handles;

/* Stands in the map for every dataset that is not in a tracked file. */
static struct handle elsewhere = {.dataset.refusal = "not-mpio"};

/* Stands for a dataset that is known not to be routed, until somebody asks which file it is in. */
static struct handle contiguous = {.dataset.refusal = "not-chunked"};

/* Under the engine's lock: the last handle that could not be kept, and one to use when memory is short. */
static struct handle *unkept;
static struct handle spare;

static struct handle *look_up(hid_t id)
{
    pthread_mutex_lock(&lock);
    struct handle *handle = map_get(&handles, (uint64_t)id);
    pthread_mutex_unlock(&lock);
    return handle;
}

static bool keep(hid_t id, struct handle *handle, struct failure *failure)
{
    pthread_mutex_lock(&lock);
    bool kept = map_get(&handles, (uint64_t)id) || map_add(&handles, (uint64_t)id, handle, failure);
    pthread_mutex_unlock(&lock);
    return kept;
}

static struct handle *take_out(hid_t id)
{
    pthread_mutex_lock(&lock);
    struct handle *handle = map_remove(&handles, (uint64_t)id);
    pthread_mutex_unlock(&lock);
    return handle;
}

/* False for NULL and for the stand-ins. */
static bool is_real(const struct handle *handle)
{
    return handle && handle->file;
}

static void destroy(struct handle *handle)
{
    if (!is_real(handle))
        return;
    dataset_forget(&handle->dataset);
    free(handle->names);
    if (handle != &spare)
        free(handle);
}

bool handles_know(hid_t id)
{
    return look_up(id);
}

bool handles_may_be_routed(hid_t id)
{
    const struct handle *handle = look_up(id);
    return !handle || !handle->dataset.refusal;
}

bool handles_may_be_tracked(hid_t id)
{
    return look_up(id) != &elsewhere;
}

/* H5Dget_offset() is far quicker than H5Dget_create_plist(), which copies the list. */
bool handles_rule_out(hid_t id)
{
    const struct handle *handle = look_up(id);

    if (handle)
        return handle->dataset.refusal;
    return h5.Iget_type(id) == H5I_DATASET && h5.Dget_offset(id) != HADDR_UNDEF &&
           keep(id, &contiguous, &(struct failure){0});
}

static void set_names(struct handle *handle, const char *path, const char *label)
{
    handle->path = path;
    handle->dataset.label = label;
    handle->entry = files_entry(handle->file, path);
    handle->entry->chunk_bytes = handle->dataset.grid.chunk_bytes;
    handle->dataset.tally = &handle->entry->tally;
}

static void learn_name(struct handle *handle)
{
    ssize_t length = h5.Iget_name(handle->dataset.id, NULL, 0);
    size_t path_bytes = (size_t)length + 1;
    char *names = length > 0 ? malloc(path_bytes + TEXT_WORD_BYTES) : NULL;

    if (!names || h5.Iget_name(handle->dataset.id, names, path_bytes) != length) {
        uint64_t key = handle->dataset.address ? handle->dataset.address : (uint64_t)handle->dataset.id;
        free(names);
        snprintf(handle->stand_in_path, sizeof handle->stand_in_path, "(unnamed:%" PRIx64 ")", key);
        set_names(handle, handle->stand_in_path, NO_NAME);
        return;
    }
    memcpy(names + path_bytes, text_word(names).text, TEXT_WORD_BYTES);
    free(handle->names);
    handle->names = names;
    set_names(handle, names, names + path_bytes);
}

void handles_name(struct handle *handle)
{
    if (handle->path)
        return;
    if (handle->file->collective_metadata_reads)
        set_names(handle, NO_NAME, NO_NAME);
    else
        learn_name(handle);
}

static struct handle *adopt(struct open_file *file, hid_t id, struct failure *failure)
{
    destroy(unkept);
    unkept = NULL;

    struct handle *handle = failure_calloc(failure, 1, sizeof *handle);
    if (!handle)
        handle = &spare;
    *handle = (struct handle){
        .dataset = {.file = &file->file, .id = id, .label = NO_NAME, .tally = &file->unlisted.tally},
        .file = file,
    };

    /* Even after a failure, this rank must learn whether the others route, and read what they read. */
    struct failure own = {0};
    dataset_describe(&handle->dataset, &own);
    if (!handle->dataset.refusal) {
        real_hdf5_identify(id, &handle->dataset.address, NULL, &own);
        learn_name(handle);
        handle->has_compress_pipeline = compress_matches(&handle->dataset);
    }
    if (own.failed)
        failure_record(failure, "%s", own.cause);
    if (failure->failed || !keep(id, handle, failure))
        unkept = handle;
    return handle;
}

struct handle *handles_get(struct call *call, hid_t id, struct failure *failure)
{
    struct handle *handle = look_up(id);

    if (handle == &elsewhere)
        return NULL;
    if (is_real(handle)) {
        call_lock(call);
        return handle;
    }
    if (handle)
        take_out(id);
    if (h5.Iget_type(id) != H5I_DATASET || h5.Iis_valid(id) <= 0)
        return NULL;

    struct open_file *file = call_file(call, id);
    if (file)
        return adopt(file, id, failure);
    keep(id, &elsewhere, &(struct failure){0});
    return NULL;
}

struct handle *handles_get_routed(struct call *call, hid_t id, struct failure *failure)
{
    struct handle *handle = handles_rule_out(id) ? NULL : handles_get(call, id, failure);
    return handle && !handle->dataset.refusal ? handle : NULL;
}

static bool may_be_at(hid_t id, uint64_t address)
{
    const struct handle *handle = look_up(id);
    uint64_t found = handle ? handle->dataset.address : 0;

    return (!handle && !real_hdf5_identify(id, &found, NULL, &(struct failure){0})) || found == address;
}

/* False also if that cannot be told. */
static bool is_only_handle(hid_t id, uint64_t address)
{
    struct failure failure = {0};
    size_t count;
    hid_t file_id = h5.Iget_file_id(id);
    hid_t *ids = files_list_open(file_id, H5F_OBJ_DATASET, &count, &failure);
    bool only = !failure.failed;

    for (size_t i = 0; i < count && only; i++)
        only = ids[i] == id || !may_be_at(ids[i], address);
    free(ids);
    real_hdf5_release(file_id);
    return only;
}

static void review_stale_mask(const struct open_file *file, hid_t id)
{
    uint64_t address;

    if (file->file.stale_masks.count > 0 && real_hdf5_identify(id, &address, NULL, &(struct failure){0}) &&
        storage_corrects_mask(&file->file, address) && is_only_handle(id, address))
        storage_note_first_handle(&file->file, address);
}

void handles_opened(struct call *call, hid_t id, bool by_name)
{
    struct open_file *file = h5.Iget_type(id) == H5I_DATASET ? call_file(call, id) : NULL;

    if (file)
        review_stale_mask(file, id);
    if (!file || !file->collective_metadata_reads)
        return;
    struct handle *handle = adopt(file, id, &(struct failure){0});
    if (!handle->path && by_name)
        learn_name(handle);
}

void handles_linked(struct call *call, hid_t id)
{
    struct handle *handle = look_up(id);

    if (!is_real(handle) || handle->names)
        return;
    call_lock(call);
    learn_name(handle);
    if (*handle->stand_in_path)
        report_rename(handle->file->report, handle->stand_in_path, handle->path);
}

bool handles_defer(const struct handle *handle)
{
    return files_can_defer(handle->file) &&
           (handle->file->file.settings.defer || handle->has_compress_pipeline);
}

bool handles_need_dropping(hid_t id)
{
    pthread_mutex_lock(&lock);
    const struct handle *handle = map_get(&handles, (uint64_t)id);
    if (handle && !is_real(handle))
        map_remove(&handles, (uint64_t)id);
    const bool real = is_real(handle);
    pthread_mutex_unlock(&lock);
    return real;
}

void handles_drop(struct call *call, hid_t id)
{
    struct handle *handle = take_out(id);

    if (is_real(handle))
        call_lock(call);
    destroy(handle);
}

void handles_drop_file(const struct open_file *file)
{
    destroy(unkept);
    unkept = NULL;

    pthread_mutex_lock(&lock);
    for (size_t i = 0; i < handles.capacity;) {
        const struct handle *handle = handles.slots[i].value;
        if (handle && handle->file == file)
            destroy(map_remove(&handles, handles.slots[i].key));
        else
            i++;
    }
    if (files_tracked == 0)
        map_free(&handles, NULL);
    pthread_mutex_unlock(&lock);
}
