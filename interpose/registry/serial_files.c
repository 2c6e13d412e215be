#include "interpose/registry/serial_files.h"

#include "aggregation/read/file_reads.h"
#include "aggregation/store/serial/serial_store.h"
#include "interpose/binding/environment.h"
#include "interpose/binding/rules_source.h"
#include "interpose/registry/open_datasets.h"
#include "interpose/registry/timing.h"
#include "interpose/registry/tracking.h"
#include "support/log.h"
#include "support/text.h"

#include <stdlib.h>
#include <unistd.h>

static bool has_default_driver(const struct real_hdf5 *table, hid_t file_id)
{
    const hid_t own = table->Fget_access_plist(file_id);
    const hid_t model = table->Pcreate(*table->file_access);
    const bool has =
        own >= 0 && table->Pset_fapl_sec2(model) >= 0 && table->Pget_driver(own) == table->Pget_driver(model);

    table->Pclose(model);
    table->Pclose(own);
    return has;
}

static const char *find_refusal(hid_t file_id, const struct settings *settings)
{
    unsigned intent = 0;

    if (!settings->serial || library_in_use()->hold.closed)
        return "not-mpio";
    if (settings->disable && !*settings->rules_path)
        return "disabled";
    if (!real_hdf5_is_native(file_id))
        return "other-connector";
    if (h5.Fget_intent(file_id, &intent) < 0 || !has_default_driver(&h5, file_id))
        return "other-driver";
    if (intent & (ACCESS_SWMR_WRITE | ACCESS_SWMR_READ))
        return "swmr";
    return intent & ACCESS_READ_WRITE || file_reads_are_wanted(settings) || *settings->rules_path
               ? NULL
               : "read-only";
}

const char *serial_files_refusal(hid_t id)
{
    struct settings settings;

    if (!library_in_use()->serves_serial)
        return "not-mpio";
    const hid_t file_id = h5.Iget_file_id(id);
    environment_read(&settings, false);
    const char *refusal = find_refusal(file_id, &settings);
    real_hdf5_release(file_id);
    return refusal ? refusal : "not-mpio";
}

const char *serial_files_write_refusal(const struct dataset *dataset)
{
    return serial_store_write_refusal(dataset);
}

static char *name_of(hid_t file_id, struct failure *failure)
{
    const ssize_t length = h5.Fget_name(file_id, NULL, 0);
    char *name = real_hdf5_check(length, "naming the file", failure)
                     ? failure_calloc(failure, (size_t)length + 1, 1)
                     : NULL;

    if (name)
        h5.Fget_name(file_id, name, (size_t)length + 1);
    return name;
}

/* `id` is one of the program's, and `file_id` that of its file. */
static struct open_file *track(hid_t id, hid_t file_id)
{
    struct open_file draft = {
        .file = {.engine = &tracking_engine,
                 .team.size = 1,
                 .is_serial = true,
                 .hold = &library_in_use()->hold},
        .library = library_in_use(),
        .id = id,
        .process = getpid(),
    };
    struct failure failure = {0};
    unsigned intent = 0;

    environment_read(&draft.file.settings, false);
    if (find_refusal(file_id, &draft.file.settings) ||
        h5.Fget_vfd_handle(file_id, H5P_DEFAULT, (void **)&draft.handle) < 0)
        return NULL;
    struct open_file *file = failure_calloc(&failure, 1, sizeof *file);
    draft.file.name = name_of(file_id, &failure);
    if (draft.file.name)
        draft.file.rules = rules_source_share(&draft.file.settings, &draft.file.team, draft.file.name);
    if (!file || !draft.file.name || (draft.file.settings.disable && !draft.file.rules) ||
        !serial_store_open(&draft.file, &failure)) {
        if (failure.failed)
            log_warning("a serial file is left to HDF5: %s", failure.cause);
        ruling_free_all(draft.file.rules);
        free(draft.file.name);
        free(file);
        return NULL;
    }
    *file = draft;
    h5.Fget_intent(file_id, &intent);
    file->file.read_only = !(intent & ACCESS_READ_WRITE);
    if (file_reads_are_wanted(&file->file.settings))
        file_reads_start(&file->file, &failure);
    if (file->file.settings.report.wanted)
        file->report = report_create();
    open_datasets_drop_stand_ins();
    open_files_add(file);
    timing_note_file(file);
    return file;
}

void serial_files_stop(struct open_file *file)
{
    /* The process that opened it reports it, and not each one that was forked since. */
    if (file->process != getpid())
        file->file.settings.report.wanted = false;
    tracking_stop(file);
}

/* A file can also close in a call that has no wrapper, and another can then have its handle. */
static bool stop_if_closed(struct open_file *file)
{
    if (h5.Iis_valid(file->id) > 0)
        return false;
    file->id = open_datasets_any_in(file);
    if (file->id >= 0)
        return false;
    serial_files_stop(file);
    return true;
}

struct open_file *serial_files_holding(hid_t id)
{
    struct open_file *file = open_files_holding(id);

    if (!library_in_use()->serves_serial || (file && !(file->file.is_serial && stop_if_closed(file))))
        return file;
    const hid_t file_id = h5.Iget_file_id(id);
    file = file_id < 0 ? NULL : track(id, file_id);
    real_hdf5_release(file_id);
    return file;
}

/* Rank 0 speaks for a job, which may well have a file for each rank. */
static void name_the_switch(struct library *library, hid_t id)
{
    static atomic_bool named;
    char name[TEXT_WORD_BYTES] = "";
    unsigned intent = 0;
    struct hush hush;

    const struct real_hdf5 *table = named || log_rank() != 0 ? NULL : library_table(library);
    if (!table)
        return;
    error_stack_hush(&hush, table);
    if (table->Fget_intent(id, &intent) >= 0 && (intent & ACCESS_READ_WRITE) &&
        has_default_driver(table, id) && table->Fget_name(id, name, sizeof name) >= 0 &&
        !atomic_exchange(&named, true))
        log_warning("%s is left to HDF5, like every file that is not opened with MPI-IO; to include such "
                    "files, set H5SLUICE_SERIAL=1 (h5sluice --serial)",
                    text_word(name).text);
    error_stack_restore(&hush);
}

static bool is_switched_on(void)
{
    struct settings settings;

    if (!getenv(SETTINGS_PREFIX "SERIAL"))
        return false;
    call_lock_engine();
    environment_read(&settings, log_rank() == 0);
    call_unlock_engine();
    return settings.serial && (!settings.disable || *settings.rules_path);
}

void serial_files_opened(struct library *library, hid_t id)
{
    struct call call;

    if (!is_switched_on()) {
        if (!getenv(SETTINGS_PREFIX "SERIAL") && environment_asks_for_more() && !environment_is_disabled())
            name_the_switch(library, id);
    } else if (library_serve_serial(library)) {
        call_begin(&call, "H5Fopen");
        struct open_file *file = call_file(&call, id);
        if (file && file->file.is_serial)
            file->id = id; /* another thread may be releasing the one that it had */
        call_end(&call);
    } else if (!atomic_exchange(&library->refused, true) && log_rank() == 0) {
        log_warning("%s; every call goes to HDF5 unchanged", library->fault.cause);
    }
}

/* Under H5F_CLOSE_STRONG the file's identifier takes all the others with it. */
bool serial_files_may_close(hid_t id)
{
    return open_files_serial > 0 && (open_files_serial_known_by(id) || h5.Iget_type(id) == H5I_FILE);
}

/* Files are listed first, and so at most two of three identifiers are `id` and our own. */
static hid_t another_identifier(hid_t id)
{
    hid_t ids[3];
    hid_t other = H5I_INVALID_HID;
    const hid_t file_id = h5.Iget_file_id(id);

    for (ssize_t i = h5.Fget_obj_ids(file_id, H5F_OBJ_ALL, COUNT_OF(ids), ids); i-- > 0;)
        if (ids[i] != id && (ids[i] != file_id || h5.Iget_ref(file_id) > 1))
            other = ids[i];
    real_hdf5_release(file_id);
    return other;
}

void serial_files_before_release(struct call *call, hid_t id)
{
    call_lock(call);
    struct open_file *file = open_files_serial_known_by(id);
    const hid_t other = file ? another_identifier(id) : H5I_INVALID_HID;

    if (other >= 0)
        file->id = other;
}

void serial_files_after_release(struct call *call)
{
    call_lock(call);
    for (struct open_file *file = open_files_serial_after(NULL), *next; file; file = next) {
        next = open_files_serial_after(file);
        stop_if_closed(file);
    }
}
