#include "interpose/policy/stale_reads.h"

#include "interpose/registry/open_datasets.h"

/* A write to a virtual dataset may have gone to any other. */
static void forget(struct call *call, hid_t id)
{
    const struct open_dataset *handle =
        open_datasets_rule_out(id) ? NULL : open_datasets_get(call, id, &(struct failure){0});

    if (handle && handle->dataset.routes_reads) {
        file_note_change(&handle->file->file, handle->dataset.address);
    } else if (open_datasets_may_be_virtual(id)) {
        call_lock(call);
        for (struct open_file *file = NULL; (file = open_files_serial_after(file));)
            file_note_change(&file->file, 0);
    }
}

herr_t stale_reads_forget(const struct library *library, hid_t id, herr_t status)
{
    struct call call;

    if (open_files_reading == 0 || !call_concerns_us(library))
        return status;
    const hid_t errors = error_stack_set_aside(status);
    call_begin(&call, "H5Dread");
    forget(&call, id);
    call_end(&call);
    error_stack_put_back(errors);
    return status;
}

herr_t stale_reads_forget_serial(const struct library *library, hid_t id, herr_t status)
{
    return open_files_serial > 0 ? stale_reads_forget(library, id, status) : status;
}
