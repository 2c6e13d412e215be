#include "interpose/policy/split_datasets.h"

#include "interpose/binding/environment.h"
#include "interpose/policy/split_record.h"
#include "interpose/registry/call.h"

#include <pthread.h>
#include <stdlib.h>

struct entry {
    const struct library *library;
    hid_t id;
    struct chunking own;
    struct entry *next;
};

/* Never held across a call to HDF5, whose own lock a thread that opens a dataset in a callback already has.
 */
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static struct entry *entries;
static atomic_size_t entry_count;

static struct entry **link_to(const struct library *library, hid_t id)
{
    struct entry **link = &entries;

    while (*link && ((*link)->library != library || (*link)->id != id))
        link = &(*link)->next;
    return link;
}

bool split_datasets_find(const struct library *library, hid_t id, struct chunking *own)
{
    if (entry_count == 0)
        return false;
    pthread_mutex_lock(&lock);
    const struct entry *entry = *link_to(library, id);
    if (entry && own)
        *own = entry->own;
    pthread_mutex_unlock(&lock);
    return entry;
}

void split_datasets_forget(const struct library *library, hid_t id)
{
    if (entry_count == 0)
        return;
    pthread_mutex_lock(&lock);
    struct entry **link = link_to(library, id);
    struct entry *entry = *link;
    if (entry) {
        *link = entry->next;
        entry_count--;
    }
    pthread_mutex_unlock(&lock);
    free(entry);
}

/* Done as entries are added, so that closing other datasets costs nothing. */
static void forget_closed(const struct library *library)
{
    size_t count = 0;

    pthread_mutex_lock(&lock);
    hid_t *ids = calloc(entry_count + 1, sizeof *ids);
    for (const struct entry *entry = entries; entry && ids; entry = entry->next)
        if (entry->library == library)
            ids[count++] = entry->id;
    pthread_mutex_unlock(&lock);

    for (size_t i = 0; i < count; i++)
        if (library->table.Iis_valid(ids[i]) == 0)
            split_datasets_forget(library, ids[i]);
    free(ids);
}

static bool add(const struct library *library, hid_t id, const struct chunking *own)
{
    struct entry *entry = malloc(sizeof *entry);

    if (!entry)
        return false;
    forget_closed(library);
    pthread_mutex_lock(&lock);
    *entry = (struct entry){library, id, *own, entries};
    entries = entry;
    entry_count++;
    pthread_mutex_unlock(&lock);
    return true;
}

bool split_datasets_opened(struct library *library, hid_t id)
{
    struct chunking own;
    struct hush hush;

    split_datasets_forget(library, id);
    if (call_is_nested() || (!call_concerns_us(library) && environment_is_disabled()))
        return true;
    const struct real_hdf5 *table = library_table(library);
    if (!table)
        return true;

    error_stack_hush(&hush, table);
    const bool is_split = real_hdf5_may_be_chunked(table, id) && split_record_read(table, id, &own);
    const bool noted = !is_split || add(library, id, &own);

    /* In a read-only file one rank's H5Dread_chunk becomes an H5Dread, which must find the index loaded. */
    if (is_split && library_is_served(library))
        real_hdf5_load_index(id, &(struct failure){0});
    error_stack_restore(&hush);
    return noted;
}
