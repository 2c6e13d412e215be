#include "interpose/registry/open_files.h"

#include "aggregation/deferred/deferred.h"
#include "aggregation/read/file_reads.h"
#include "support/log.h"
#include "support/text.h"

#include <errno.h>
#include <stdlib.h>
#include <unistd.h>

/* The program may call MPI-IO on any thread, for files of its own. */
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static struct open_file *first;

void open_files_start(struct open_file *file, bool may_route_reads)
{
    struct registry *registry = registry_of(file->library);
    struct failure failure = {0};

    if (may_route_reads && file_reads_are_wanted(&file->file.settings) &&
        !file_reads_start(&file->file, &failure) && file->file.team.rank == 0)
        log_warning("%s is read by HDF5: rank %d: %s", text_word(file->file.name).text, failure.rank,
                    failure.cause);
    if (file->file.settings.report.wanted)
        file->report = report_create();
    registry->tracked_files++;
    registry->watched_files += file->report || file->file.rules;
    registry->journalled_files += file->file.journal != NULL;
}

void open_files_stop(struct open_file *file)
{
    struct registry *registry = registry_of(file->library);
    const int saved_errno = errno;
    const char *outer_name = log_file() == file->file.name ? NULL : log_file();

    log_set_file(file->file.name);
    registry->journalled_files -= file->file.journal != NULL;
    registry->watched_files -= file->report || file->file.rules;
    deferred_stop(&file->file);
    file_reads_stop(&file->file);
    file_note_change(&file->file);
    if (file->report || file->file.settings.report.wanted)
        report_finish(file->report, &file->file.team, file->file.name, &file->file.settings);
    file->report = NULL;
    file->refusal = "closed";
    map_free(&file->file.stored_chunks, NULL);
    map_free(&file->datasets, NULL);
    ruling_free_all(file->file.rules);
    if (--registry->tracked_files == 0)
        engine_release(&registry->engine);
    log_set_file(outer_name);
    errno = saved_errno;
}

struct open_file *open_files_hold(struct open_file *file)
{
    if (file)
        file->references++;
    return file;
}

void open_files_release(struct open_file *file)
{
    if (!file || --file->references > 0)
        return;
    if (file->is_serial) {
        map_remove(&registry_of(file->library)->serial_files, file->number);
        file->file.settings.report.wanted &=
            file->process == getpid(); /* and not each that was forked since */
    }
    if (!file->refusal)
        open_files_stop(file);
    free(file->unlinked);
    free(file->file.name);
    free(file);
}

/* Makes the link that points to `old` point to `fresh`. */
static void relink(const struct open_file *old, struct open_file *fresh)
{
    pthread_mutex_lock(&lock);
    struct open_file **link = &first;
    while (*link != old)
        link = &(*link)->next;
    *link = fresh;
    pthread_mutex_unlock(&lock);
}

void open_files_add(struct open_file *file)
{
    relink(NULL, file);
}

void open_files_remove(struct open_file *file)
{
    relink(file, file->next);
}

struct open_file *open_files_after(const struct open_file *file)
{
    pthread_mutex_lock(&lock);
    struct open_file *next = file ? file->next : first;
    while (next && next->refusal)
        next = next->next;
    pthread_mutex_unlock(&lock);
    return next;
}

/* Another driver's handle may point to something smaller than an MPI_File, so only its address is compared.
 */
static struct open_file *find(const MPI_File *handle, bool by_value)
{
    pthread_mutex_lock(&lock);
    struct open_file *file = first;
    while (file && (by_value ? *file->mpi_handle != *handle : file->mpi_handle != handle))
        file = file->next;
    pthread_mutex_unlock(&lock);
    return file;
}

struct open_file *open_files_with_handle(const MPI_File *handle)
{
    return handle ? find(handle, true) : NULL;
}

struct open_file *open_files_holding(hid_t id)
{
    void *handle = NULL;
    const hid_t file_id = library_in_use() == library_served() ? h5.Iget_file_id(id) : H5I_INVALID_HID;

    if (file_id < 0)
        return NULL;
    herr_t status = h5.Fget_vfd_handle(file_id, H5P_DEFAULT, &handle);
    real_hdf5_release(file_id);
    return status < 0 ? NULL : find(handle, false);
}

struct report_entry *open_files_entry(struct open_file *file, const char *path)
{
    struct report_entry *entry = report_entry(file->report, path);
    return entry ? entry : &file->unlisted;
}

hid_t *open_files_list_open(hid_t file_id, unsigned types, size_t *count, struct failure *failure)
{
    ssize_t room = h5.Fget_obj_count(file_id, types);

    *count = 0;
    if (!real_hdf5_check(room, "counting the open objects", failure))
        return NULL;
    hid_t *ids = failure_calloc(failure, (size_t)room, sizeof *ids);
    ssize_t listed = ids && room > 0 ? h5.Fget_obj_ids(file_id, types, (size_t)room, ids) : 0;
    if (real_hdf5_check(listed, "listing the open objects", failure))
        *count = (size_t)listed;
    return ids;
}
