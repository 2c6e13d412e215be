#include "interpose/registry/serial_files.h"

#include "aggregation/read/file_reads.h"
#include "aggregation/store/serial/serial_store.h"
#include "interpose/binding/environment.h"
#include "interpose/binding/rules_source.h"
#include "interpose/registry/compress2_slot.h"
#include "support/hdf5/error_stack.h"
#include "support/log.h"
#include "support/text.h"

#include <stdlib.h>
#include <unistd.h>

#define SERIAL_IS_OFF "its files are not opened with MPI-IO; set H5SLUICE_SERIAL=1"

static bool passes_trial(struct registry *registry)
{
    struct failure failure = {0};

    if (!h5.is_tested && registry->serial_trial == TRIAL_DUE)
        registry->serial_trial = serial_store_try(&failure) ? TRIAL_PASSED : TRIAL_FAILED;
    if (failure.failed)
        report_note_no_gain(NO_GAIN_HDF5, failure.cause);
    if (failure.failed && log_rank() == 0)
        log_notice("serial files are left to HDF5: %s", failure.cause);
    return registry->serial_trial != TRIAL_FAILED;
}

/* Under SWMR, another process changes what a reader sees. */
static const char *find_refusal(const struct open_file *file, unsigned intent)
{
    const struct settings *settings = &file->file.settings;

    if (!settings->serial)
        return "not-mpio";
    if (settings->disable && !file->file.rules)
        return "disabled";
    if (file->file.read_only &&
        (intent & ACCESS_SWMR_READ || !(file_reads_are_wanted(settings) || file->file.rules)))
        return "read-only";
    return passes_trial(registry_of(file->library)) ? NULL : "unsupported-library";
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

static struct open_file *start(struct library *library, hid_t id, uint64_t number)
{
    struct registry *registry = registry_of(library);
    struct failure failure = {0};
    struct open_file *file = failure_calloc(&failure, 1, sizeof *file);
    const hid_t file_id = h5.Iget_file_id(id);
    char *name = name_of(file_id, &failure);
    unsigned intent = 0;

    h5.Fget_intent(file_id, &intent);
    real_hdf5_release(file_id);
    if (!file || !name || !map_add(&registry->serial_files, number, file, &failure)) {
        log_warning("a serial file is left to HDF5: %s", failure.cause);
        free(name);
        free(file);
        return NULL;
    }
    file->library = library;
    file->is_serial = true;
    file->number = number;
    file->process = getpid();
    file->file.engine = &registry->engine;
    file->file.team.size = 1;
    file->file.name = name;
    file->file.store = &serial_store;
    file->file.read_only = !(intent & ACCESS_READ_WRITE);
    environment_read(&file->file.settings, false);
    file->file.rules = rules_source_share(&file->file.settings, &file->file.team, name);
    file->refusal = find_refusal(file, intent);
    if (file->refusal) {
        ruling_free_all(file->file.rules);
        return file;
    }
    compress2_slot_take(library);
    open_files_start(file, true);
    return file;
}

/* Only a driver that uses MPI has an atomicity. */
static bool uses_mpi(hid_t id)
{
    const hid_t file_id = h5.Fget_mpi_atomicity ? h5.Iget_file_id(id) : H5I_INVALID_HID;
    const bool uses = file_id >= 0 && h5.Fget_mpi_atomicity(file_id, &(bool){false}) >= 0;

    real_hdf5_release(file_id);
    return uses;
}

struct open_file *serial_files_holding(struct library *library, hid_t id, uint64_t *address)
{
    uint64_t number;

    if (!library->serves_serial || !real_hdf5_is_native(id) || uses_mpi(id) ||
        !real_hdf5_locate(id, &number, address, NULL))
        return NULL;
    struct open_file *file = map_get(&registry_of(library)->serial_files, number);
    return file ? file : start(library, id, number);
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
        table->Fget_name(id, name, sizeof name) >= 0 && !atomic_exchange(&named, true))
        log_notice("%s is left to HDF5, like every file that is not opened with MPI-IO; to include such "
                   "files, set H5SLUICE_SERIAL=1 (h5sluice --serial)",
                   text_word(name).text);
    error_stack_restore(&hush);
}

bool serial_files_are_wanted(struct library *library, hid_t id)
{
    struct settings settings;

    if (library->serves_serial)
        return true; /* and each file's own settings decide */
    if (!getenv(SETTINGS_PREFIX "SERIAL")) {
        report_note_no_gain(NO_GAIN_SERIAL_OFF, SERIAL_IS_OFF);
        if (environment_asks_for_more() && !environment_is_disabled())
            name_the_switch(library, id);
        return false;
    }
    environment_read(&settings, log_rank() == 0);
    if (!settings.serial)
        report_note_no_gain(NO_GAIN_SERIAL_OFF, SERIAL_IS_OFF);
    if (!settings.serial || (settings.disable && !*settings.rules_path))
        return false;
    if (library_serve_serial(library))
        return true;
    report_note_no_gain(NO_GAIN_HDF5, library->fault.cause);
    if (!atomic_exchange(&library->refused, true) && log_rank() == 0)
        log_notice("%s; every call goes to HDF5 unchanged", library->fault.cause);
    return false;
}
