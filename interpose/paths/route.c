#include "interpose/paths/route.h"

#include "interpose/registry/handles.h"
#include "support/log.h"

#include <stdio.h>
#include <string.h>

void route_record(const struct call *call, enum route_mode route)
{
    static const char *const modes[] = {[ROUTE_COLLECTIVE] = "collective",
                                        [ROUTE_SINGLE_RANK] = "single-rank",
                                        [ROUTE_DEFERRED] = "deferred",
                                        [ROUTE_BACKGROUND] = "background",
                                        [ROUTE_SERIAL] = "serial"};
    struct report_entry *entry = call->dataset->entry;

    entry->routed_writes++;
    entry->deferred_writes += route == ROUTE_DEFERRED;
    LOG(LOG_ROUTE, "dataset=%s action=routed mode=%s", call->dataset->dataset.label, modes[route]);
}

uint64_t route_count_bytes(struct call *call, const struct arguments *arguments)
{
    struct open_dataset *open = call->dataset;
    struct report_entry *entry = open->entry;
    struct request request;

    if (!open->file->report || entry->storage.is_variable)
        return 0;
    if (open->dataset.grid.element_bytes > 0 && h5.Iget_type(arguments->file_space) == H5I_DATASPACE)
        return (uint64_t)h5.Sget_select_npoints(arguments->file_space) * open->dataset.grid.element_bytes;
    call_work(call);
    const uint64_t bytes =
        request_open_whole(&request, &open->dataset, arguments, &(struct failure){0}) ? request.bytes : 0;
    request_close(&request);
    return bytes;
}

void route_sample(struct call *call, const struct arguments *arguments)
{
    struct open_dataset *open = call->dataset;
    const uint64_t stretches = open->file->report ? report_sample_due(open->entry, &open->dataset) : 0;

    if (stretches == 0)
        return;
    call_work(call);
    report_sample_take(&open->sample, open->entry, &open->dataset, arguments, stretches);
}

static void log_forwarded(const char *label, const char *reason)
{
    LOG(LOG_ROUTE, "dataset=%s action=forwarded reason=%s", label, reason);
}

void route_record_forwarded(struct call *call, const struct arguments *arguments, const char *reason)
{
    struct report_entry *entry = call->dataset->entry;

    log_forwarded(call->dataset->dataset.label, reason);
    if (!call->file->report)
        return;
    entry->forwarded_writes++;
    entry->forwarded_bytes += arguments ? route_count_bytes(call, arguments) : 0;
    if (strcmp(entry->forward_reason, reason) != 0)
        snprintf(entry->forward_reason, sizeof entry->forward_reason, "%s", reason);
}

struct text_word route_label(const struct real_hdf5 *table, hid_t id)
{
    char path[TEXT_WORD_BYTES + 1];
    return text_word(table->Iget_name(id, path, sizeof path) > 0 ? path : NO_NAME);
}

static const char *untracked_reason(struct library *library, hid_t id)
{
    struct call call;

    if (library->table.Iget_type(id) != H5I_DATASET || library->table.Iis_valid(id) <= 0)
        return "invalid-dataset";
    if (library->refused)
        return "unsupported-library";
    if (!library_is_served(library))
        return "not-mpio";
    call_begin_anyway(&call, library, "H5Dwrite", ACTIVITIES);
    call_work(&call);
    const struct handle *handle = handles_find(call.registry, id);
    const struct open_file *file = handle ? handle->file : open_files_holding(id);
    const char *reason = file && file->refusal     ? file->refusal
                         : real_hdf5_is_native(id) ? "not-mpio"
                                                   : "other-connector";
    call_end(&call);
    return reason;
}

void route_record_untracked(struct library *library, hid_t id)
{
    char file_name[TEXT_WORD_BYTES] = "";
    struct hush hush;

    if (!log_enabled(LOG_ROUTE) || library_work_depth > 0)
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
