#include "interpose/registry/timing.h"

#include "interpose/binding/environment.h"
#include "interpose/registry/open_datasets.h"
#include "support/clock.h"

/* The outermost call, since HDF5 may call back into the program. */
static _Thread_local struct timing {
    bool is_running;
    enum activity activity;
    uint64_t start;
    uint64_t closings; /* as the call began */
    struct open_file *file;
    struct report_entry *entry; /* or NULL */
} timing;

/* Under the engine's lock. If it has changed, another thread may have closed the file. */
static uint64_t closings;

static void find_subject(hid_t id)
{
    struct call call;

    call_begin(&call, "H5Iget_file_id");
    const bool is_known = timing.activity != ACTIVITY_CLOSE || open_datasets_know(id);
    struct open_dataset *handle = is_known ? open_datasets_get(&call, id, &(struct failure){0}) : NULL;
    timing.file = handle ? handle->file : call_file(&call, id);
    timing.entry = handle ? handle->entry : NULL;
    if (timing.file)
        timing.closings = closings;
    call_end(&call);
}

static bool may_be_in_file(hid_t id)
{
    const H5I_type_t type = h5.Iget_type(id);
    return type == H5I_FILE || type == H5I_GROUP || type == H5I_DATASET || type == H5I_ATTR;
}

bool timing_begin(const struct library *library, hid_t id, enum activity activity)
{
    if (timing.is_running || call_is_nested() ||
        !(id < 0 ? environment_asks_for_more() : call_concerns_us(library) && may_be_in_file(id)))
        return false;
    timing = (struct timing){true, activity, .start = clock_nanoseconds()};
    if (id >= 0)
        find_subject(id);
    return true;
}

static void charge(void)
{
    const double seconds = clock_lap(&timing.start);

    open_files_entry(timing.file, REPORT_WHOLE_FILE)->call_seconds[timing.activity] += seconds;
    if (timing.entry)
        timing.entry->call_seconds[timing.activity] += seconds;
}

static bool is_still_open(void)
{
    return timing.closings == closings || open_files_include(timing.file);
}

void timing_end(void)
{
    if (timing.file) {
        call_lock_engine();
        if (is_still_open())
            charge();
        call_unlock_engine();
    }
    timing = (struct timing){0};
}

void timing_note_file(struct open_file *file)
{
    if (timing.is_running && !timing.file) {
        timing.file = file;
        timing.closings = closings;
    }
}

void timing_note_dataset(struct open_file *file, struct report_entry *entry)
{
    if (timing.is_running && timing.file == file && !timing.entry)
        timing.entry = entry;
}

void timing_end_in(const struct open_file *file)
{
    closings++;
    if (timing.file == file) {
        charge();
        timing.file = NULL;
    }
}
