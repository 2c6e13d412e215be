#include "interpose/registry/open_datasets.h"

#include "aggregation/deferred/journal/journal.h"
#include "aggregation/engine/rounding_marks.h"
#include "aggregation/held/held.h"
#include "interpose/registry/serial_files.h"
#include "interpose/registry/timing.h"
#include "interpose/report/report_storage.h"
#include "support/log.h"
#include "support/text.h"

#include <inttypes.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static struct map handles;

/* Stands in the map for every dataset that is not in a tracked file. */
static struct open_dataset elsewhere = {.dataset.refusal = "not-mpio"};

/* Stands for a dataset that is known not to be routed, until somebody asks which file it is in. */
static struct open_dataset contiguous = {.dataset.refusal = "not-chunked"};

/* Under the engine's lock: the last handle that could not be kept, and one to use when memory is short. */
static struct open_dataset *unkept;
static struct open_dataset spare;

/* Each library numbers its identifiers alike, upwards from the lowest bit, with their type in the highest. */
static uint64_t key_of(hid_t id)
{
    return (uint64_t)id ^ (uint64_t)library_number(library_in_use()) << 48;
}

static struct open_dataset *look_up(hid_t id)
{
    pthread_mutex_lock(&lock);
    struct open_dataset *handle = map_get(&handles, key_of(id));
    pthread_mutex_unlock(&lock);
    return handle;
}

static bool keep(hid_t id, struct open_dataset *handle, struct failure *failure)
{
    pthread_mutex_lock(&lock);
    bool kept = map_get(&handles, key_of(id)) || map_add(&handles, key_of(id), handle, failure);
    pthread_mutex_unlock(&lock);
    return kept;
}

static struct open_dataset *take_out(hid_t id)
{
    pthread_mutex_lock(&lock);
    struct open_dataset *handle = map_remove(&handles, key_of(id));
    pthread_mutex_unlock(&lock);
    return handle;
}

/* False for NULL and for the stand-ins. */
static bool is_real(const struct open_dataset *handle)
{
    return handle && handle->file;
}

static void join_twins(struct open_dataset *handle)
{
    struct open_dataset *other = map_get(&handle->file->handles, handle->dataset.address);

    if (other) {
        handle->twin = other->twin;
        other->twin = handle;
    } else if (map_add(&handle->file->handles, handle->dataset.address, handle, NULL)) {
        handle->twin = handle;
    }
}

static void leave_twins(struct open_dataset *handle)
{
    struct open_dataset *before = handle;

    while (before->twin != handle)
        before = before->twin;
    before->twin = handle->twin;
    map_remove(&handle->file->handles, handle->dataset.address);
    if (before != handle)
        map_add(&handle->file->handles, handle->dataset.address, before, NULL);
}

/* A strong close leaves handles behind whose identifiers are gone. */
struct open_dataset *open_datasets_twin(const struct open_dataset *handle)
{
    for (struct open_dataset *twin = handle->twin; twin && twin != handle; twin = twin->twin)
        if (h5.Iis_valid(twin->dataset.id) > 0)
            return twin;
    return NULL;
}

static void destroy(struct open_dataset *handle)
{
    if (!is_real(handle))
        return;
    struct held_dataset *held = held_find(&handle->dataset);
    if (held && held->dataset == &handle->dataset)
        held_forget(held);
    if (handle->twin)
        leave_twins(handle);
    report_sample_end(&handle->sample, handle->entry, handle->dataset.file->engine);
    dataset_forget(&handle->dataset);
    free(handle->names);
    if (handle != &spare)
        free(handle);
}

bool open_datasets_know(hid_t id)
{
    return look_up(id);
}

bool open_datasets_may_be_routed(hid_t id)
{
    const struct open_dataset *handle = look_up(id);
    return !handle || !handle->dataset.refusal;
}

bool open_datasets_may_be_read(hid_t id)
{
    const struct open_dataset *handle = look_up(id);
    return !handle || !handle->dataset.refusal || handle->dataset.routes_reads;
}

bool open_datasets_may_be_tracked(hid_t id)
{
    return look_up(id) != &elsewhere;
}

bool open_datasets_rule_out(hid_t id)
{
    const struct open_dataset *handle = look_up(id);

    if (handle)
        return handle->dataset.refusal && !handle->dataset.routes_reads;
    return h5.Iget_type(id) == H5I_DATASET && !real_hdf5_may_be_chunked(&h5, id) &&
           keep(id, &contiguous, &(struct failure){0});
}

static void set_names(struct open_dataset *handle, const char *path, const char *label)
{
    handle->path = path;
    handle->dataset.label = label;
    handle->entry = open_files_entry(handle->file, path);
    handle->entry->chunk_bytes = handle->dataset.grid.chunk_bytes;
    handle->dataset.tally = &handle->entry->tally;
    if (handle->file->report)
        report_storage_describe(&handle->entry->storage, &handle->dataset);
}

static void set_stand_in_name(struct open_dataset *handle)
{
    const uint64_t key = handle->dataset.address ? handle->dataset.address : (uint64_t)handle->dataset.id;

    snprintf(handle->stand_in_path, sizeof handle->stand_in_path, "(unnamed:%" PRIx64 ")", key);
    set_names(handle, handle->stand_in_path, NO_NAME);
}

/* One call gives nearly any path. That matters because each may be a search, which all ranks must make alike.
 */
static void learn_name(struct open_dataset *handle, hid_t id)
{
    char start[TEXT_WORD_BYTES];
    const ssize_t length = h5.Iget_name(id, start, sizeof start);
    const size_t path_bytes = (size_t)length + 1;
    char *names = length > 0 && !handle->names ? malloc(path_bytes + TEXT_WORD_BYTES) : NULL;

    handle->awaits_search = false;
    if (!names)
        return;
    if (path_bytes <= sizeof start)
        memcpy(names, start, path_bytes);
    else
        h5.Iget_name(id, names, path_bytes);
    memcpy(names + path_bytes, text_word(names).text, TEXT_WORD_BYTES);
    handle->names = names;
    set_names(handle, names, names + path_bytes);
    if (*handle->stand_in_path)
        report_rename(handle->file->report, handle->stand_in_path, handle->path);
}

void open_datasets_search_name(struct open_dataset *handle)
{
    hid_t nameless = real_hdf5_open_address(handle->dataset.id, handle->dataset.address);

    learn_name(handle, nameless);
    real_hdf5_release(nameless);
}

void open_datasets_decide_reads(struct open_dataset *handle)
{
    const struct file *file = &handle->file->file;

    /* What HDF5 writes stays in its chunk cache, where only its own read finds it without filtering it. */
    const bool is_written_by_hdf5 = handle->is_readable && file->is_serial && !file->read_only &&
                                    serial_files_write_refusal(&handle->dataset);

    handle->dataset.routes_reads = handle->is_readable && file->reads && !is_written_by_hdf5 &&
                                   (file->settings.reads || handle->dataset.has_compress_pipeline);
}

/* Drops what HDF5 ignores in a path: a second slash, a last one, and the name ".". */
static void tidy_path(char *path)
{
    char *out = path;

    for (const char *in = path; *in;) {
        const size_t length = 1 + strcspn(in + 1, "/");
        if (length > 2 || (length == 2 && in[1] != '.'))
            out = (char *)memmove(out, in, length) + length;
        in += length;
    }
    *out = '\0';
}

char *open_datasets_path_of(hid_t location, const char *name)
{
    const bool is_absolute = name && *name == '/';
    const ssize_t length = is_absolute ? 0 : h5.Iget_name(location, NULL, 0);
    char *path = length > 0 || is_absolute ? calloc((size_t)length + (name ? strlen(name) : 0) + 2, 1) : NULL;

    if (path && length > 0)
        h5.Iget_name(location, path, (size_t)length + 1);
    if (path && name)
        stpcpy(stpcpy(path + length, "/"), name);
    if (path)
        tidy_path(path);
    return path;
}

static void find_ruling(struct dataset *dataset, bool may_ask_name, struct failure *failure)
{
    struct file_rules *rules = dataset->file->rules;

    if (!real_hdf5_identify(dataset->id, &dataset->address, NULL, failure) ||
        (dataset->ruling = map_get(&rules->rulings, dataset->address)))
        return;
    char *path = may_ask_name ? open_datasets_path_of(dataset->id, NULL) : NULL;
    dataset->ruling = ruling_make(rules, dataset->address, path ? path : "", failure);
    if (dataset->ruling && !dataset->file->read_only)
        rounding_marks_read(dataset->ruling, dataset->id);
    free(path);
}

static struct open_dataset *adopt(struct open_file *file, hid_t id, bool may_ask_name,
                                  struct failure *failure)
{
    destroy(unkept);
    unkept = NULL;

    struct open_dataset *handle = failure_calloc(failure, 1, sizeof *handle);
    if (!handle)
        handle = &spare;
    *handle = (struct open_dataset){
        .dataset = {.file = &file->file, .id = id, .label = NO_NAME, .tally = &file->unlisted.tally},
        .file = file,
    };

    /* Even after a failure, this rank must learn whether the others route, and read what they read. */
    struct failure own = {0};
    if (file->file.rules)
        find_ruling(&handle->dataset, may_ask_name, &own);
    dataset_describe(&handle->dataset, &own);
    if (!handle->dataset.refusal)
        real_hdf5_identify(id, &handle->dataset.address, NULL, &own);
    handle->is_readable = !handle->dataset.refusal && !own.failed;
    open_datasets_decide_reads(handle);
    if (file->file.read_only)
        handle->dataset.refusal = "read-only";
    handle->awaits_search = !may_ask_name;
    if (may_ask_name)
        learn_name(handle, id);
    if (!handle->names)
        set_stand_in_name(handle);
    if (own.failed)
        failure_pass_on(failure, &own);
    if (failure->failed || !keep(id, handle, failure))
        unkept = handle;
    else if (file->file.hold && !handle->dataset.refusal)
        join_twins(handle);
    return handle;
}

struct open_dataset *open_datasets_get(struct call *call, hid_t id, struct failure *failure)
{
    struct open_dataset *handle = look_up(id);

    if (handle == &elsewhere)
        return NULL;
    if (is_real(handle)) {
        call_lock(call);
        log_set_file(handle->file->file.name);
        return handle;
    }
    if (handle)
        take_out(id);
    if (h5.Iget_type(id) != H5I_DATASET || h5.Iis_valid(id) <= 0)
        return NULL;

    struct open_file *file = call_file(call, id);
    if (file)
        return adopt(file, id, false, failure);
    keep(id, &elsewhere, &(struct failure){0});
    return NULL;
}

struct open_dataset *open_datasets_get_routed(struct call *call, hid_t id, struct failure *failure)
{
    struct open_dataset *handle = open_datasets_rule_out(id) ? NULL : open_datasets_get(call, id, failure);
    return handle && !handle->dataset.refusal ? handle : NULL;
}

static bool may_be_at(hid_t id, uint64_t address)
{
    const struct open_dataset *handle = look_up(id);
    return handle ? handle->dataset.address == address : real_hdf5_may_be_chunked(&h5, id);
}

/* False also if that cannot be told. */
static bool is_only_handle(hid_t id, uint64_t address)
{
    struct failure failure = {0};
    size_t count;
    hid_t file_id = h5.Iget_file_id(id);
    hid_t *ids = open_files_list_open(file_id, H5F_OBJ_DATASET, &count, &failure);
    bool only = !failure.failed;

    for (size_t i = 0; i < count && only; i++)
        only = ids[i] == id || !may_be_at(ids[i], address);
    free(ids);
    real_hdf5_release(file_id);
    return only;
}

/* An object that is opened through a group without a path has none either. */
static bool may_ask_name(struct open_file *file, hid_t id, bool by_name)
{
    if (!by_name && h5.Iget_type(id) == H5I_GROUP)
        file->has_nameless_groups = true;
    return (by_name && !file->has_nameless_groups) || file->file.team.size == 1 || file->opens_together;
}

struct open_dataset *open_datasets_opened(struct call *call, hid_t id, bool by_name)
{
    struct open_file *file = call_file(call, id);
    if (!file)
        return NULL;
    const bool named = may_ask_name(file, id, by_name);
    if (h5.Iget_type(id) != H5I_DATASET)
        return NULL;

    struct open_dataset *handle = adopt(file, id, named, &(struct failure){0});
    const uint64_t address = handle->dataset.address;
    timing_note_dataset(handle->file, handle->entry);
    if (!file->file.store->hdf5_can_read(&handle->dataset) && is_only_handle(id, address))
        file->file.store->note(&file->file, address, STORE_FIRST_HANDLE);
    return handle;
}

void open_datasets_linked(struct call *call, hid_t id)
{
    struct open_dataset *handle = look_up(id);

    if (!is_real(handle))
        return;
    call_lock(call);
    learn_name(handle, id);
}

bool open_datasets_defer(const struct open_dataset *handle)
{
    const struct file *file = &handle->file->file;

    return open_files_can_defer(handle->file) &&
           (dataset_is_set_to_defer(&handle->dataset) || handle->dataset.has_compress_pipeline ||
            (file->journal->background && file->team.size > 1));
}

bool open_datasets_is_known_plain(const struct library *library, hid_t id)
{
    return library->plain_datasets[(uint64_t)id % COUNT_OF(library->plain_datasets)] == id;
}

bool open_datasets_may_be_virtual(hid_t id)
{
    struct library *library = library_in_use();
    const struct open_dataset *handle = look_up(id);
    H5D_layout_t layout = H5D_CONTIGUOUS;

    /* Only some ranks may come here, so the header of a dataset that is known to be chunked is not read. */
    if (!(handle && handle->dataset.grid.chunk_bytes) && !open_datasets_is_known_plain(library, id) &&
        real_hdf5_may_be_chunked(&h5, id)) {
        const hid_t list = h5.Dget_create_plist(id);
        layout = h5.Pget_layout(list);
        real_hdf5_release(list);
    }
    if (layout == H5D_VIRTUAL || layout == H5D_LAYOUT_ERROR)
        return true;
    library->plain_datasets[(uint64_t)id % COUNT_OF(library->plain_datasets)] = id;
    return false;
}

bool open_datasets_need_dropping(hid_t id)
{
    pthread_mutex_lock(&lock);
    const struct open_dataset *handle = map_get(&handles, key_of(id));
    if (handle && !is_real(handle))
        map_remove(&handles, key_of(id));
    const bool real = is_real(handle);
    pthread_mutex_unlock(&lock);
    return real;
}

void open_datasets_drop(struct call *call, hid_t id)
{
    struct open_dataset *handle = take_out(id);

    if (is_real(handle))
        call_lock(call);
    destroy(handle);
}

hid_t open_datasets_any_in(const struct open_file *file)
{
    for (size_t i = 0; i < file->handles.capacity; i++) {
        const struct open_dataset *handle = file->handles.slots[i].value;
        if (handle && h5.Iis_valid(handle->dataset.id) <= 0)
            handle = open_datasets_twin(handle);
        if (handle)
            return handle->dataset.id;
    }
    return H5I_INVALID_HID;
}

/* The lock is taken. The stand-ins are the handles of no file. */
static void drop_handles_of(const struct open_file *file)
{
    for (size_t i = 0; i < handles.capacity;) {
        const struct open_dataset *handle = handles.slots[i].value;
        if (handle && handle->file == file)
            destroy(map_remove(&handles, handles.slots[i].key));
        else
            i++;
    }
}

void open_datasets_drop_stand_ins(void)
{
    pthread_mutex_lock(&lock);
    drop_handles_of(NULL);
    pthread_mutex_unlock(&lock);
}

void open_datasets_drop_file(const struct open_file *file)
{
    destroy(unkept);
    unkept = NULL;

    pthread_mutex_lock(&lock);
    drop_handles_of(file);
    if (open_files_tracked == 0)
        map_free(&handles, NULL);
    pthread_mutex_unlock(&lock);
}
