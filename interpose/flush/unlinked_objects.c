#include "interpose/flush/unlinked_objects.h"

#include "support/memory.h"
#include "support/numbers.h"

#include <stdlib.h>
#include <string.h>

static int by_address(const void *a, const void *b)
{
    return compare(*(const uint64_t *)a, *(const uint64_t *)b);
}

static bool change_count(hid_t location, uint64_t address, herr_t (*change)(hid_t), struct failure *failure)
{
    hid_t object = real_hdf5_open_address(location, address);
    bool changed =
        real_hdf5_check(object < 0 ? object : change(object), "keeping an object that has no link", failure);
    real_hdf5_release(object);
    return changed;
}

/* Ranks may list their objects in different orders, and one object under several identifiers. */
static void hold(struct call *call, struct open_file *file, hid_t location, const hid_t *objects,
                 size_t count, struct failure *failure)
{
    size_t first = file->unlinked_count;
    size_t end = first;

    if (MEMORY_GROW(&file->unlinked, &file->unlinked_capacity, first + count, failure)) {
        for (size_t i = 0; i < count; i++) {
            unsigned links = 0;
            if (real_hdf5_identify(objects[i], &file->unlinked[end], &links, failure) && links == 0)
                end++;
        }
    }
    if (team_agree(&file->file.team, failure) && end > first) {
        qsort(file->unlinked + first, end - first, sizeof *file->unlinked, by_address);
        uint64_t previous = 0;
        for (size_t i = first; i < end; i++) {
            uint64_t address = file->unlinked[i];
            if (address != previous && change_count(location, address, h5.Oincr_refcount, failure))
                file->unlinked[file->unlinked_count++] = address;
            previous = address;
        }
    }
    if (failure->failed)
        call_fail(call, &file->file, NULL, failure);
}

void unlinked_objects_keep_all(struct call *call, struct open_file *file, hid_t location)
{
    struct failure failure = {0};
    size_t count;
    hid_t file_id = h5.Iget_file_id(location);
    hid_t *objects = open_files_list_open(file_id, H5F_OBJ_DATASET | H5F_OBJ_GROUP, &count, &failure);

    hold(call, file, file_id, objects, count, &failure);
    free(objects);
    real_hdf5_release(file_id);
}

void unlinked_objects_keep(struct call *call, struct open_file *file, hid_t object)
{
    hold(call, file, object, &object, 1, &(struct failure){0});
}

void unlinked_objects_release(struct open_file *file, hid_t object)
{
    uint64_t address;

    if (file->unlinked_count == 0 || !real_hdf5_identify(object, &address, NULL, &(struct failure){0}))
        return;
    for (size_t i = 0; i < file->unlinked_count; i++) {
        if (file->unlinked[i] == address && h5.Odecr_refcount(object) >= 0) {
            file->unlinked[i] = file->unlinked[--file->unlinked_count];
            return;
        }
    }
}

/* Sets `open[i]` if this rank has object i open. They are sorted. */
static void find_open(const struct open_file *file, hid_t location, uint64_t *open, struct failure *failure)
{
    size_t count;
    hid_t file_id = h5.Iget_file_id(location);
    hid_t *objects = open_files_list_open(file_id, H5F_OBJ_DATASET | H5F_OBJ_GROUP, &count, failure);
    uint64_t address;

    for (size_t i = 0; i < count && real_hdf5_identify(objects[i], &address, NULL, failure); i++) {
        const uint64_t *kept =
            bsearch(&address, file->unlinked, file->unlinked_count, sizeof address, by_address);
        if (kept)
            open[kept - file->unlinked] = true;
    }
    free(objects);
    real_hdf5_release(file_id);
}

void unlinked_objects_release_closed(struct call *call, struct open_file *file, hid_t location)
{
    struct failure failure = {0};
    const size_t count = file->unlinked_count;

    if (count == 0)
        return;
    qsort(file->unlinked, count, sizeof *file->unlinked, by_address);
    uint64_t *open = failure_calloc(&failure, count, sizeof *open);
    if (open)
        find_open(file, location, open, &failure);
    if (team_agree(&file->file.team, &failure) && open) {
        if (!team_sum(&file->file.team, open, count, &failure))
            memset(open, true, count * sizeof *open);
        file->unlinked_count = 0;
        for (size_t i = 0; i < count; i++)
            if (open[i])
                file->unlinked[file->unlinked_count++] = file->unlinked[i];
            else
                change_count(location, file->unlinked[i], h5.Odecr_refcount, &(struct failure){0});
    }
    free(open);

    /* A group that goes takes its members' links with it. */
    if (file->unlinked_count < count)
        unlinked_objects_keep_all(call, file, location);
}

/* An object that cannot be released only wastes its space. */
void unlinked_objects_release_all(struct open_file *file, hid_t location)
{
    for (size_t i = 0; i < file->unlinked_count; i++)
        change_count(location, file->unlinked[i], h5.Odecr_refcount, &(struct failure){0});
    file->unlinked_count = 0;
}
