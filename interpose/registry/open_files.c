#include "interpose/registry/open_files.h"

#include "support/numbers.h"

#include <pthread.h>

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static struct open_file *first;

_Atomic size_t open_files_tracked;
_Atomic size_t open_files_filtered, open_files_journalled, open_files_reporting;
_Atomic size_t open_files_serial, open_files_compressing, open_files_reading, open_files_ruled;

static void recount(void)
{
    size_t tracked = 0;
    size_t filtered = 0;
    size_t journalled = 0;
    size_t reporting = 0;
    size_t serial = 0;
    size_t compressing = 0;
    size_t reading = 0;
    size_t ruled = 0;

    for (const struct open_file *file = first; file; file = file->next) {
        tracked += !file->refusal;
        filtered += file->may_hold_filtered && !file->file.is_serial;
        journalled += file->file.journal != NULL;
        reporting += file->report != NULL;
        serial += file->file.is_serial;
        compressing += file->file.settings.compress.codec != COMPRESS_NONE;
        reading += file->file.reads != NULL;
        ruled += file->file.rules != NULL;
    }
    open_files_tracked = tracked;
    open_files_filtered = filtered;
    open_files_journalled = journalled;
    open_files_reporting = reporting;
    open_files_serial = serial;
    open_files_compressing = compressing;
    open_files_reading = reading;
    open_files_ruled = ruled;
}

/* Makes the link that points to `old` point to `fresh`. */
static void relink(const struct open_file *old, struct open_file *fresh)
{
    pthread_mutex_lock(&lock);
    struct open_file **link = &first;
    while (*link != old)
        link = &(*link)->next;
    *link = fresh;
    recount();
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

void open_files_note_filtered(struct open_file *file)
{
    pthread_mutex_lock(&lock);
    file->may_hold_filtered = true;
    recount();
    pthread_mutex_unlock(&lock);
}

struct open_file *open_files_after(const struct open_file *file)
{
    pthread_mutex_lock(&lock);
    struct open_file *next = file ? file->next : first;
    while (next && (next->refusal || next->file.is_serial))
        next = next->next;
    pthread_mutex_unlock(&lock);
    return next;
}

static struct open_file *find_serial(const struct open_file *after, const hid_t *id)
{
    const struct library *library = library_in_use();

    pthread_mutex_lock(&lock);
    struct open_file *file = after ? after->next : first;
    while (file && (!file->file.is_serial || file->library != library || (id && file->id != *id)))
        file = file->next;
    pthread_mutex_unlock(&lock);
    return file;
}

struct open_file *open_files_serial_after(const struct open_file *file)
{
    return find_serial(file, NULL);
}

struct open_file *open_files_serial_known_by(hid_t id)
{
    return find_serial(NULL, &id);
}

/* Another driver's handle may point to something smaller than an MPI_File, so only its address is compared.
 */
static struct open_file *find(const MPI_File *handle, bool by_value)
{
    pthread_mutex_lock(&lock);
    struct open_file *file = first;
    while (file && (by_value ? file->file.is_serial || *file->handle != *handle : file->handle != handle))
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
    hid_t file_id = h5.Iget_file_id(id);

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

bool open_files_include(const struct open_file *file)
{
    pthread_mutex_lock(&lock);
    const struct open_file *other = first;
    while (other && other != file)
        other = other->next;
    pthread_mutex_unlock(&lock);
    return other;
}
