#include "interpose/policy/split_chunks.h"

#include "aggregation/deferred/deferred.h"
#include "aggregation/read/overlay.h"
#include "aggregation/write/write.h"
#include "interpose/policy/holding.h"
#include "interpose/policy/split_datasets.h"

#include <stdio.h>
#include <string.h>

bool split_chunks_begin(struct split_call *split, const struct library *library, const char *function,
                        hid_t id)
{
    struct chunking own;

    if (call_is_nested() || !split_datasets_find(library, id, &own))
        return false;
    *split = (struct split_call){
        .table = &library->table,
        .served = library_is_served(library),
        .call.function = function,
        .id = id,
        .chunking = own,
        .arguments = {H5I_INVALID_HID, H5I_INVALID_HID, H5I_INVALID_HID, H5P_DEFAULT, NULL},
    };
    if (split->served) {
        call_begin(&split->call, function);
        if (open_files_tracked > 0)
            split->handle = open_datasets_get_routed(&split->call, id, &split->failure);
    } else {
        error_stack_hush(&split->call.hush, split->table);
    }
    split->call.reading = true;
    return true;
}

static bool check(struct split_call *split, int64_t status, const char *action)
{
    if (split->served)
        return real_hdf5_check(status, action, &split->failure);
    return status >= 0 || FAILURE(&split->failure, "HDF5 failed in %s", action);
}

static herr_t finish_unserved(const struct split_call *split)
{
    char message[FAILURE_CAUSE_BYTES + sizeof "h5sluice: "];

    error_stack_restore(&split->call.hush);
    if (!split->failure.failed)
        return 0;
    snprintf(message, sizeof message, "h5sluice: %s", split->failure.cause);
    error_stack_raise(&split->call.hush, split->call.function,
                      split->call.reading ? *split->table->error_read : *split->table->error_write, message);
    return -1;
}

static herr_t finish(struct split_call *split)
{
    const struct dataset *dataset = split->handle ? &split->handle->dataset : NULL;
    const hid_t made[] = {split->arguments.memory_type, split->arguments.memory_space,
                          split->arguments.file_space};

    for (size_t i = 0; i < COUNT_OF(made); i++)
        if (made[i] > 0)
            split->table->Idec_ref(made[i]);
    if (!split->served)
        return finish_unserved(split);
    if (split->failure.failed && dataset)
        call_fail(&split->call, dataset->file, dataset->label, &split->failure);
    else if (split->failure.failed)
        split->call.failure = split->failure;
    return call_finish(&split->call);
}

/* Makes the arguments with which H5Dread or H5Dwrite would transfer that chunk, unconverted. */
static bool select_chunk(struct split_call *split, const uint64_t *corner)
{
    const struct chunking *chunking = &split->chunking;
    struct arguments *arguments = &split->arguments;
    uint64_t count[MAX_DIMENSIONS];
    const uint64_t origin[MAX_DIMENSIONS] = {0};

    if (split->failure.failed)
        return false;
    arguments->memory_type = split->table->Dget_type(split->id);
    arguments->memory_space = split->table->Screate_simple((int)chunking->dimensions, chunking->chunk, NULL);
    arguments->file_space = split->table->Dget_space(split->id);
    if (!check(split, split->table->Sget_simple_extent_dims(arguments->file_space, count, NULL),
               "reading the extent"))
        return false;
    for (unsigned d = 0; d < chunking->dimensions; d++) {
        if (corner[d] >= count[d] || corner[d] % chunking->chunk[d] != 0)
            return FAILURE(&split->failure, "the offset is not that of a chunk in the dataset");
        count[d] = smaller(count[d] - corner[d], chunking->chunk[d]);
    }
    return check(split,
                 split->table->Sselect_hyperslab(arguments->file_space, H5S_SELECT_SET, corner, NULL, count,
                                                 NULL),
                 "selecting the chunk") &&
           check(split,
                 split->table->Sselect_hyperslab(arguments->memory_space, H5S_SELECT_SET, origin, NULL, count,
                                                 NULL),
                 "selecting the chunk");
}

static void write_by_hdf5(struct split_call *split)
{
    const struct arguments *arguments = &split->arguments;

    check(split,
          split->table->Dwrite(split->id, arguments->memory_type, arguments->memory_space,
                               arguments->file_space, H5P_DEFAULT, arguments->buffer),
          "writing the chunk");
}

herr_t split_chunks_write(struct split_call *split, const uint64_t *corner, size_t bytes, const void *raw)
{
    const struct arguments *arguments = &split->arguments;

    split->call.reading = false;
    split->arguments.buffer = raw;
    if (!select_chunk(split, corner))
        return finish(split);

    if (bytes != chunk_shape_bytes(&split->chunking)) {
        failure_record(&split->failure, "%zu bytes are not a whole chunk", bytes);
    } else if (split->handle && open_datasets_defer(split->handle)) {
        route_record(split->handle, ROUTE_DEFERRED);
        deferred_write(&split->handle->dataset, split->handle->path, arguments, &split->failure);
    } else if (split->handle && holding_applies(split->handle)) {
        if (!holding_write(&split->call, split->handle, arguments, TRANSFER_INDEPENDENT,
                           &(struct failure){0}))
            write_by_hdf5(split);
    } else if (split->handle && split->handle->file->file.team.size == 1) {
        route_record(split->handle, ROUTE_SINGLE_RANK);
        write_collectively(&split->handle->dataset, arguments, &split->failure);
    } else if (split->handle) {
        failure_record(&split->failure, "H5SLUICE_COMPRESS split this chunk, so one rank can write it only "
                                        "if the write is deferred; set H5SLUICE_DEFER=1");
    } else {
        write_by_hdf5(split);
    }
    return finish(split);
}

static void fetch(struct split_call *split, void *out)
{
    struct dataset *dataset = split->handle ? &split->handle->dataset : NULL;
    const struct arguments *arguments = &split->arguments;
    /* Under collective metadata reads, H5Dread can broadcast the chunk index, and H5Dread_chunk does not. */
    const bool by_hdf5 = !dataset || (!split->handle->file->collective_metadata_reads &&
                                      store_of(dataset)->hdf5_can_read(dataset));

    split->arguments.buffer = memset(out, 0, chunk_shape_bytes(&split->chunking));
    if (dataset && holding_read(&split->call, split->id, arguments))
        return;
    if (by_hdf5 && !check(split,
                          split->table->Dread(split->id, arguments->memory_type, arguments->memory_space,
                                              arguments->file_space, H5P_DEFAULT, out),
                          "reading the chunk"))
        return;
    if (dataset && (!by_hdf5 || open_datasets_defer(split->handle)))
        overlay_read(dataset, arguments, !by_hdf5, &split->failure);
}

herr_t split_chunks_read(struct split_call *split, const uint64_t *corner, uint32_t *mask, void *out,
                         size_t *capacity)
{
    const uint64_t bytes = chunk_shape_bytes(&split->chunking);

    if (select_chunk(split, corner)) {
        if (out && (!capacity || *capacity >= bytes))
            fetch(split, out);
        if (capacity)
            *capacity = bytes;
        *mask = 0;
    }
    return finish(split);
}

herr_t split_chunks_size(struct split_call *split, const uint64_t *corner, uint64_t *bytes)
{
    if (select_chunk(split, corner))
        *bytes = chunk_shape_bytes(&split->chunking);
    return finish(split);
}

herr_t split_chunks_locate(struct split_call *split)
{
    failure_record(&split->failure,
                   "H5SLUICE_COMPRESS split this dataset's chunks, so they lie in no one place");
    return finish(split);
}

void split_chunks_restore_list(const struct library *library, hid_t id, hid_t list)
{
    struct chunking own;

    if (!split_datasets_find(library, id, &own))
        return;
    library->table.Pset_chunk(list, (int)own.dimensions, own.chunk);
    library->table.Premove_filter(list, H5Z_FILTER_ALL);
}
