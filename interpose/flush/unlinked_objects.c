#include "interpose/flush/unlinked_objects.h"

#include "support/memory.h"
#include "support/numbers.h"

#include <stdlib.h>

static int by_address(const void *a, const void *b)
{
    return compare(*(const uint64_t *)a, *(const uint64_t *)b);
}

/* One of the program's identifiers. */
struct own_object {
    uint64_t address; /* first, for by_address() */
    hid_t id;
};

/* The datasets and groups that this rank has open, by rising address, and each only once. */
struct own_objects {
    struct own_object *items;
    size_t count;
};

static void list_own(struct own_objects *own, hid_t location, struct failure *failure)
{
    size_t count;
    hid_t file_id = h5.Iget_file_id(location);
    hid_t *ids = open_files_list_open(file_id, H5F_OBJ_DATASET | H5F_OBJ_GROUP, &count, failure);
    struct own_object *items = failure_calloc(failure, count, sizeof *items);

    *own = (struct own_objects){.items = items};
    for (size_t i = 0; items && i < count && real_hdf5_address_of(ids[i], &items[i].address, failure); i++)
        items[i].id = ids[i];
    if (items && !failure->failed) {
        qsort(items, count, sizeof *items, by_address);
        for (size_t i = 0; i < count; i++)
            if (own->count == 0 || items[i].address != items[own->count - 1].address)
                items[own->count++] = items[i];
    }
    free(ids);
    real_hdf5_release(file_id);
}

static hid_t own_identifier(const struct own_objects *own, uint64_t address)
{
    const struct own_object *found =
        own->count > 0 ? bsearch(&address, own->items, own->count, sizeof *found, by_address) : NULL;
    return found ? found->id : H5I_INVALID_HID;
}

static bool is_listed(const struct open_objects *open, uint64_t address)
{
    return open->count > 0 && bsearch(&address, open->addresses, open->count, sizeof address, by_address);
}

/* How many of this rank's objects are not yet in `open`. Their addresses go to `out`, unless it is NULL. */
static size_t find_missing(const struct own_objects *own, const struct open_objects *open, uint64_t *out)
{
    size_t count = 0;

    for (size_t i = 0; i < own->count; i++) {
        if (is_listed(open, own->items[i].address))
            continue;
        if (out)
            out[count] = own->items[i].address;
        count++;
    }
    return count;
}

/*
 * Collective. In each round the rank with the most to add broadcasts it. One round nearly always does, and a
 * gather would hold a copy of the same list for every rank.
 */
static bool unite(const struct team *team, const struct own_objects *own, struct open_objects *open,
                  struct failure *failure)
{
    const uint64_t ranks = (uint64_t)team->size;
    size_t capacity = 0;

    for (;;) {
        uint64_t offer = find_missing(own, open, NULL) * ranks + (uint64_t)team->rank;
        if (!team_agree_on_max(team, &offer, 1, failure))
            return false;
        const size_t added = offer / ranks;
        const int root = (int)(offer % ranks);
        if (added == 0)
            return true;

        const bool has_room = MEMORY_GROW(&open->addresses, &capacity, open->count + added, failure);
        if (!team_agree(team, failure) || !has_room)
            return false;
        uint64_t *end = open->addresses + open->count;
        if (team->rank == root)
            find_missing(own, open, end);
        if (team_broadcast(team, root, end, added * sizeof *end, failure)) {
            open->count += added;
            qsort(open->addresses, open->count, sizeof *end, by_address);
        }
    }
}

/* HDF5 refuses a second opening of a dataset with other prefixes for its files; the program's then serves. */
static hid_t take_identifier(hid_t location, uint64_t address, hid_t own, bool all_have_it)
{
    hid_t id = all_have_it ? H5I_INVALID_HID : real_hdf5_open_address(location, address);

    return id < 0 && own >= 0 && h5.Iinc_ref(own) >= 0 ? own : id;
}

/* Collective. If one rank has to open an object then all do, since that reads metadata. */
static bool open_everywhere(const struct team *team, hid_t location, const struct own_objects *own,
                            struct open_objects *open, struct failure *failure)
{
    if (open->count == 0)
        return true;
    uint64_t *holders = failure_calloc(failure, open->count, sizeof *holders);
    open->ids = failure_calloc(failure, open->count, sizeof *open->ids);

    if (team_agree(team, failure) && holders && open->ids) {
        for (size_t i = 0; i < open->count; i++)
            holders[i] = own_identifier(own, open->addresses[i]) >= 0;
        team_sum(team, holders, open->count, failure);
        for (size_t i = 0; i < open->count; i++) {
            const uint64_t address = open->addresses[i];
            open->ids[i] = take_identifier(location, address, own_identifier(own, address),
                                           holders[i] == (uint64_t)team->size);
            real_hdf5_check(open->ids[i], "opening an object that another rank has open", failure);
        }
    }
    free(holders);
    return team_agree(team, failure);
}

static void close_all(struct open_objects *open)
{
    for (size_t i = 0; open->ids && i < open->count; i++)
        real_hdf5_release(open->ids[i]);
    free(open->ids);
    free(open->addresses);
}

bool unlinked_objects_before_deletion(struct call *call, struct open_file *file, hid_t location,
                                      struct open_objects *open)
{
    const struct team *team = &file->file.team;
    struct failure failure = {0};
    struct own_objects own;

    *open = (struct open_objects){0};
    list_own(&own, location, &failure);
    const bool opened =
        unite(team, &own, open, &failure) && open_everywhere(team, location, &own, open, &failure);
    free(own.items);
    if (!opened) {
        close_all(open);
        call_fail(call, &file->file, NULL, &failure);
    }
    return opened;
}

/* Every rank gives the same objects, in the same order. */
static void keep(struct call *call, struct open_file *file, const hid_t *objects, size_t count)
{
    struct failure failure = {0};
    struct own_object *found = failure_calloc(&failure, count, sizeof *found);
    size_t found_count = 0;

    for (size_t i = 0; i < count; i++) {
        struct own_object object = {.id = objects[i]};
        unsigned links = 0;
        if (real_hdf5_identify(object.id, &object.address, &links, &failure) && links == 0 && found)
            found[found_count++] = object;
    }
    const bool has_room =
        MEMORY_GROW(&file->unlinked, &file->unlinked_capacity, file->unlinked_count + found_count, &failure);
    if (team_agree(&file->file.team, &failure) && has_room) {
        for (size_t i = 0; i < found_count; i++)
            if (real_hdf5_check(h5.Oincr_refcount(found[i].id), "keeping an object that has no link",
                                &failure))
                file->unlinked[file->unlinked_count++] = found[i].address;
    }
    free(found);
    if (failure.failed)
        call_fail(call, &file->file, NULL, &failure);
}

void unlinked_objects_after_deletion(struct call *call, struct open_file *file, struct open_objects *open)
{
    if (open->count > 0)
        keep(call, file, open->ids, open->count);
    close_all(open);
}

void unlinked_objects_keep(struct call *call, struct open_file *file, hid_t object)
{
    keep(call, file, &object, 1);
}

void unlinked_objects_release(struct open_file *file, hid_t object)
{
    uint64_t address;

    if (file->unlinked_count == 0 || !real_hdf5_identify(object, &address, NULL, NULL))
        return;
    for (size_t i = 0; i < file->unlinked_count; i++) {
        if (file->unlinked[i] == address && h5.Odecr_refcount(object) >= 0) {
            file->unlinked[i] = file->unlinked[--file->unlinked_count];
            return;
        }
    }
}

/* An object that cannot be released only wastes its space. */
static void let_go(hid_t location, uint64_t address)
{
    hid_t object = real_hdf5_open_address(location, address);

    if (object >= 0)
        h5.Odecr_refcount(object);
    real_hdf5_release(object);
}

/* This is a deletion too: a group that goes takes its members' links with it. */
void unlinked_objects_release_closed(struct call *call, struct open_file *file, hid_t location)
{
    const size_t count = file->unlinked_count;
    struct open_objects open;

    if (count == 0 || !unlinked_objects_before_deletion(call, file, location, &open))
        return;
    file->unlinked_count = 0;
    for (size_t i = 0; i < count; i++)
        if (is_listed(&open, file->unlinked[i]))
            file->unlinked[file->unlinked_count++] = file->unlinked[i];
        else
            let_go(location, file->unlinked[i]);
    if (file->unlinked_count < count)
        unlinked_objects_after_deletion(call, file, &open);
    else
        close_all(&open);
}

void unlinked_objects_release_all(struct open_file *file, hid_t location)
{
    for (size_t i = 0; i < file->unlinked_count; i++)
        let_go(location, file->unlinked[i]);
    file->unlinked_count = 0;
}
