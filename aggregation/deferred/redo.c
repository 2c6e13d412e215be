#include "aggregation/deferred/redo.h"

#include "aggregation/deferred/deferred.h"
#include "aggregation/deferred/journal/redo_log.h"
#include "aggregation/deferred/transaction.h"
#include "aggregation/store/store.h"
#include "aggregation/write/resize.h"
#include "support/hdf5/error_stack.h"
#include "support/numbers.h"

#include <string.h>

/* A checkpoint also keeps groups and attributes, and this many are cheap. */
enum { CHECKPOINTED_CREATIONS = 32 };

#define MOST_LOG_BYTES (4 * MIB)

/* Nearly every type and creation list fits. */
enum { CREATION_BYTES = 8192 };

struct redo_record {
    struct log_record head;
    uint64_t body[(sizeof(struct redo) + CREATION_BYTES) / sizeof(uint64_t)];
};

static struct redo *begin_record(struct redo_record *record, const struct dataset *dataset)
{
    const struct grid *grid = &dataset->grid;
    struct redo *redo = (void *)record->body;

    record->head = (struct log_record){.offset = dataset->address, .bytes = sizeof *redo};
    *redo = (struct redo){.shape = journal_record_shape(grid), .dimensions = grid->dimensions};
    memcpy(redo->extent, grid->extent, grid->dimensions * sizeof *grid->extent);
    memcpy(redo->max_extent, grid->max_extent, grid->dimensions * sizeof *grid->max_extent);
    return redo;
}

/* Given too little room, an encoder succeeds, and only tells how much it needs. */
static bool add_creation(struct redo_record *record, const struct dataset *dataset, const char *path,
                         hid_t known_list)
{
    struct redo *redo = begin_record(record, dataset);
    const size_t path_bytes = strlen(path) + 1;
    const size_t room = CREATION_BYTES - smaller(path_bytes, CREATION_BYTES);
    const hid_t type = h5.Dget_type(dataset->id);
    const hid_t list = known_list > 0 ? known_list : h5.Dget_create_plist(dataset->id);
    size_t type_bytes = 0;
    bool fits = h5.Tencode(type, NULL, &type_bytes) >= 0 && type_bytes < room &&
                h5.Tencode(type, redo->creation, &type_bytes) >= 0;
    size_t list_bytes = room - type_bytes;

    fits = fits && real_hdf5_encode_list(list, redo->creation + type_bytes, &list_bytes) >= 0 &&
           list_bytes <= room - type_bytes;
    if (list != known_list)
        real_hdf5_release(list);
    real_hdf5_release(type);
    if (!fits)
        return false;
    redo->type_bytes = type_bytes;
    redo->list_bytes = list_bytes;
    memcpy(redo->creation + type_bytes + list_bytes, path, path_bytes);
    record->head.bytes += type_bytes + list_bytes + path_bytes;
    return true;
}

/* Collective. `record` may be NULL. Within a transaction, the file that recovery finds is an older one. */
static void log_or_checkpoint(const struct dataset *dataset, struct redo_record *record)
{
    struct file *file = dataset->file;
    struct journal *journal = file->journal;
    uint64_t unlogged = !record || journal->protected_bytes > 0 ||
                        journal->lengths[JOURNAL_REDO] > MOST_LOG_BYTES ||
                        (file->team.rank == 0 && !epoch_log_add(journal, JOURNAL_REDO, &record->head, NULL));

    if (team_agree_on_max(&file->team, &unlogged, 1, NULL) && unlogged)
        transaction_checkpoint(file, dataset->id, NULL, &(struct failure){0});
}

/* HDF5 writes part of the changed metadata once that crowds its cache, and so leaves the file torn. */
static uint64_t most_unflushed_bytes(hid_t object)
{
    const hid_t file = h5.Iget_file_id(object);
    size_t all_bytes = 0, clean_bytes = 0;

    h5.Fget_mdc_size(file, &all_bytes, &clean_bytes, NULL, NULL);
    real_hdf5_release(file);
    return (all_bytes - smaller(all_bytes, clean_bytes)) / 2;
}

void deferred_note_creation(const struct dataset *dataset, const char *path, hid_t creation_list)
{
    struct file *file = dataset->file;
    struct redo_record record;

    if (!deferred_has_folder(file) || dataset->refusal)
        return;

    /* An encoded list lacks the option for raw edges, and a record lacks the attribute that marks rounding.
     */
    struct journal *journal = file->journal;
    const bool may_log =
        ++journal->creations > CHECKPOINTED_CREATIONS && !journal->may_reuse_names && !dataset->raw_edges &&
        !dataset_rounding(dataset) && path && *path == '/' &&
        add_creation(&record, dataset, path, creation_list) &&
        file->store->bounds(file).end <= journal->checkpoint_end + most_unflushed_bytes(dataset->id);
    journal->may_reuse_names = false;
    log_or_checkpoint(dataset, may_log ? &record : NULL);
}

void deferred_note_growth(struct dataset *dataset)
{
    struct redo_record record;

    if (deferred_has_folder(dataset->file))
        log_or_checkpoint(dataset,
                          dataset_refresh(dataset, NULL) && begin_record(&record, dataset) ? &record : NULL);
}

void deferred_note_renaming(struct file *file)
{
    if (file->journal)
        file->journal->may_reuse_names = true;
}

struct creation {
    hid_t location, type, space, link_list;
    const char *path;
};

static hid_t create(const void *context, hid_t list)
{
    const struct creation *asked = context;
    return h5.Dcreate2(asked->location, asked->path, asked->type, asked->space, asked->link_list, list,
                       H5P_DEFAULT);
}

static hid_t create_again(struct file *file, hid_t location, const struct redo *redo, const char *path)
{
    const hid_t list = h5.Pdecode(redo->creation + redo->type_bytes);
    const struct creation asked = {location, real_hdf5_decode_type(redo->creation, redo->type_bytes),
                                   h5.Screate_simple((int)redo->dimensions, redo->extent, redo->max_extent),
                                   h5.Pcreate(*h5.link_create), path};

    h5.Pset_create_intermediate_group(asked.link_list, true);
    hid_t id = file->store->create(file, list, create, &asked);
    if (id < 0)
        id = create(&asked, list);
    const hid_t errors = error_stack_set_aside(id);
    real_hdf5_release(asked.link_list);
    real_hdf5_release(asked.space);
    real_hdf5_release(asked.type);
    real_hdf5_release(list);
    error_stack_put_back(errors);
    return id;
}

/* The path of a logged creation was free at the last checkpoint, so whatever lies there now is the dataset.
 */
hid_t redo_open(struct file *file, hid_t location, uint64_t address)
{
    const struct journal_dataset *known = map_get(journal_scan_datasets(file->journal), address);
    const struct redo *redo = (const void *)known->creation.bytes;

    if (!redo)
        return real_hdf5_open_address(location, address);
    const char *path = redo->creation + redo->type_bytes + redo->list_bytes;
    const hid_t id = h5.Dopen2(location, path, H5P_DEFAULT);
    return id >= 0 ? id : create_again(file, location, redo, path);
}

void redo_growth(struct dataset *dataset, struct failure *failure)
{
    const struct journal_dataset *known =
        map_get(journal_scan_datasets(dataset->file->journal), dataset->address);
    uint64_t extent[MAX_DIMENSIONS];
    bool grows = false;

    for (unsigned d = 0; d < dataset->grid.dimensions; d++) {
        extent[d] = larger(dataset->grid.extent[d], known->extent[d]);
        grows |= extent[d] > dataset->grid.extent[d];
    }
    if (grows && known->shape == journal_record_shape(&dataset->grid) &&
        resize_dataset(dataset, extent, failure))
        dataset_refresh(dataset, failure);
}
