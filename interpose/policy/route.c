#include "interpose/policy/route.h"

#include "interpose/registry/serial_files.h"
#include "support/log.h"

#include <stdio.h>

enum transfer_mode route_transfer_mode(hid_t transfer_list)
{
    H5FD_mpio_xfer_t mode = H5FD_MPIO_INDEPENDENT;

    if (transfer_list != H5P_DEFAULT && h5.Pget_dxpl_mpio && h5.Pget_dxpl_mpio(transfer_list, &mode) < 0)
        return TRANSFER_INVALID;
    return mode == H5FD_MPIO_COLLECTIVE ? TRANSFER_COLLECTIVE : TRANSFER_INDEPENDENT;
}

enum routing route_choose(const struct open_dataset *handle, enum transfer_mode mode)
{
    if (handle->dataset.refusal)
        return ROUTE_REFUSED;
    if (open_datasets_defer(handle))
        return ROUTE_DEFERRED;
    if (mode != TRANSFER_INDEPENDENT)
        return ROUTE_COLLECTIVE;
    return handle->file->file.team.size == 1 ? ROUTE_SINGLE_RANK : ROUTE_INDEPENDENT;
}

bool route_is_watched(void)
{
    return log_enabled(LOG_ROUTE) || open_files_reporting > 0 || open_files_ruled > 0;
}

static void log_forwarded(const char *label, const char *reason)
{
    LOG(LOG_ROUTE, "dataset=%s action=forwarded reason=%s", label, reason);
}

void route_record_forwarded(struct open_dataset *handle, const char *reason)
{
    handle->entry->forwarded_writes++;
    snprintf(handle->entry->forward_reason, sizeof handle->entry->forward_reason, "%s", reason);
    log_forwarded(handle->dataset.label, reason);
}

void route_record(struct open_dataset *handle, enum routing route)
{
    static const char *const modes[] = {[ROUTE_COLLECTIVE] = "collective",
                                        [ROUTE_SINGLE_RANK] = "single-rank",
                                        [ROUTE_DEFERRED] = "deferred",
                                        [ROUTE_BACKGROUND] = "background",
                                        [ROUTE_SERIAL] = "serial"};

    if (!route_is_watched())
        return;
    struct report_entry *entry = handle->entry;

    if (modes[route]) {
        entry->routed_writes++;
        entry->deferred_writes += route == ROUTE_DEFERRED;
        LOG(LOG_ROUTE, "dataset=%s action=routed mode=%s", handle->dataset.label, modes[route]);
    } else {
        route_record_forwarded(handle, route == ROUTE_REFUSED ? handle->dataset.refusal : "independent");
    }
}

struct text_word route_label(const struct real_hdf5 *table, hid_t id)
{
    char path[TEXT_WORD_BYTES + 1];
    return text_word(table->Iget_name(id, path, sizeof path) > 0 ? path : NO_NAME);
}

static const char *untracked_reason(const struct library *library, hid_t id)
{
    if (library->table.Iget_type(id) != H5I_DATASET || library->table.Iis_valid(id) <= 0)
        return "invalid-dataset";
    if (library->refused)
        return "unsupported-library";
    if (!library_is_served(library))
        return "not-mpio";
    struct call call;
    call_begin(&call, "H5Dwrite");
    call_lock(&call);
    const struct open_file *file = open_files_holding(id);
    const char *reason = file && file->refusal ? file->refusal : serial_files_refusal(id);
    call_end(&call);
    return reason;
}

void route_record_untracked(struct library *library, hid_t id)
{
    char file_name[TEXT_WORD_BYTES] = "";
    struct hush hush;

    if (!log_enabled(LOG_ROUTE) || call_is_nested())
        return;
    const struct real_hdf5 *table = library_table(library);
    if (!table) {
        log_forwarded(NO_NAME, "unsupported-library");
        return;
    }
    error_stack_hush(&hush, table);
    const char *reason = untracked_reason(library, id);
    table->Fget_name(id, file_name, sizeof file_name);
    log_set_file(*file_name ? file_name : NULL);
    log_forwarded(route_label(table, id).text, reason);
    log_set_file(NULL);
    error_stack_restore(&hush);
}
