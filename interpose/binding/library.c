#include "interpose/binding/library.h"

#include "support/loader.h"

#include <dlfcn.h>
#include <errno.h>
#include <pthread.h>
#include <string.h>

/* Every HDF5 defines this and no wrapper does, so it tells which object is the library. */
#define LANDMARK "H5get_libversion"

/* Even a Python process with many packages holds two or three. */
enum { MAX_LIBRARIES = 16, REMEMBERED_CALLERS = 8 };

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static struct library libraries[MAX_LIBRARIES];
static size_t library_count;
static struct library *_Atomic served;

_Thread_local unsigned library_work_depth;
static _Thread_local struct library *in_use;

static _Thread_local struct {
    uint64_t unloads;
    size_t count;
    struct known_caller {
        struct address_range range;
        struct library *library;
    } callers[REMEMBERED_CALLERS];
    struct library *latest;
} memory;

static int64_t absent(void)
{
    return -1;
}

/* In the global scope, another tool's wrappers may stand between us and HDF5. */
static void find_next(const struct library *library, const char *name, void *function)
{
    int64_t (*fallback)(void) = absent;
    void *symbol = library->object ? loader_find(library->global ? RTLD_NEXT : library->object, name) : NULL;

    memcpy(function, symbol ? (void *)&symbol : (void *)&fallback, sizeof symbol);
}

/* Takes over `object`. With NULL it gives the record for callers that have no HDF5. */
static struct library *record_of(void *object, bool global)
{
    struct library fresh = {.object = object, .global = global};
    size_t i = 0;

#define X(result, name, parameters, arguments) find_next(&fresh, "H5" #name, &fresh.next.name);
    WRAPPERS(X)
#undef X

    pthread_mutex_lock(&lock);
    while (i < library_count && libraries[i].object != object)
        i++;
    bool is_new = i == library_count && i < MAX_LIBRARIES;
    if (is_new)
        libraries[library_count++] = fresh;
    pthread_mutex_unlock(&lock);

    if (object && !is_new)
        dlclose(object);
    return &libraries[i < MAX_LIBRARIES ? i : 0];
}

static void *open_definer(const void *symbol)
{
    return symbol ? loader_open(symbol) : NULL;
}

static void *open_own_hdf5(const void *caller)
{
    void *object = loader_open(caller);
    if (!object)
        return NULL;
    void *own = open_definer(loader_find(object, LANDMARK));
    dlclose(object);
    return own;
}

/* The loader prefers the global scope to a module's own dependencies, unless symbol versions rule it out. */
static struct library *linked_library(const void *caller)
{
    void *global = open_definer(loader_find(RTLD_NEXT, LANDMARK));
    void *own = open_own_hdf5(caller);
    bool own_wins =
        own && own != global && (!global || (loader_has_versions(global) && loader_has_versions(own)));
    void *winner = own_wins ? own : global;
    void *loser = own_wins ? global : own;

    if (loser)
        dlclose(loser);
    return winner ? record_of(winner, !own_wins) : NULL;
}

/* After a tail call, or through a foreign function interface, the return address is in some bystander. */
static struct library *likely_library(void)
{
    if (memory.latest && memory.latest->object)
        return memory.latest;
    return record_of(open_definer(loader_find_anywhere(LANDMARK)), false);
}

static const struct known_caller *recall(const void *caller)
{
    uint64_t unloads = loader_unloads();

    if (unloads != memory.unloads) {
        memory.unloads = unloads;
        memory.count = 0;
    }
    for (size_t i = 0; i < memory.count && i < REMEMBERED_CALLERS; i++) {
        const struct known_caller *known = &memory.callers[i];
        if (known->range.start <= (uintptr_t)caller && (uintptr_t)caller < known->range.end)
            return known;
    }
    return NULL;
}

static struct library *find_library(const void *caller)
{
    const struct known_caller *known = recall(caller);
    if (known && known->library)
        return memory.latest = known->library;

    int saved_errno = errno;
    struct library *library = known ? NULL : linked_library(caller);
    if (!known)
        memory.callers[memory.count++ % REMEMBERED_CALLERS] =
            (struct known_caller){loader_range(caller), library};
    memory.latest = library ? library : likely_library();
    errno = saved_errno;
    return memory.latest;
}

struct library *library_of(const void *caller)
{
    struct library *library = find_library(caller);

    library_is_served(library);
    return library;
}

static void examine(struct library *library)
{
    int saved_errno = errno;
    struct real_hdf5 table = {0};
    struct failure fault = {0};

    /* An executable has its own copy of each variable that it names, and HDF5 uses that copy. */
    if (library->object)
        real_hdf5_load(&table, library->object, library->global ? RTLD_DEFAULT : library->object, &fault);
    else
        failure_record(&fault, "the program has no HDF5");
    dlerror();

    pthread_mutex_lock(&lock);
    if (!library->examined) {
        library->table = table;
        library->fault = fault;
        library->examined = true;
    }
    pthread_mutex_unlock(&lock);
    errno = saved_errno;
}

const struct real_hdf5 *library_table(struct library *library)
{
    if (!library->examined)
        examine(library);
    return library->fault.failed ? NULL : &library->table;
}

bool library_serve(struct library *library, struct failure *failure)
{
    const struct real_hdf5 *table = library_table(library);

    if (served == library)
        return library_is_served(library);
    if (!table)
        return FAILURE_AS(failure, library->fault.kind, "%s", library->fault.cause);
    if (served)
        return FAILURE_AS(failure, FAILURE_UNSUPPORTED,
                          "the program uses two parallel HDF5 libraries, and we serve only the first");
    if (!table->Pget_fapl_mpio)
        return FAILURE_AS(failure, FAILURE_UNSUPPORTED, "the program's HDF5 is not parallel");
    if (!real_mpi_load(library->object, failure))
        return false;
    real_hdf5_parallel = *table;
    served = library;
    return library_is_served(library);
}

bool library_serve_serial(struct library *library)
{
    library->serves_serial = library_table(library) != NULL;
    return library_is_served(library);
}

struct library *library_served(void)
{
    return served;
}

bool library_is_served(const struct library *library)
{
    if (library != served && !library->serves_serial)
        return false;
    if (library_work_depth > 0)
        return library == library_in_use();
    in_use = (struct library *)library;
    real_hdf5_in_use = &in_use->table;
    return true;
}

struct library *library_in_use(void)
{
    return in_use ? in_use : served;
}

struct library *library_after(const struct library *library)
{
    const size_t next = library ? library_number(library) + 1 : 0;

    pthread_mutex_lock(&lock);
    const bool exists = next < library_count;
    pthread_mutex_unlock(&lock);
    return exists ? &libraries[next] : NULL;
}

unsigned library_number(const struct library *library)
{
    return (unsigned)(library - libraries);
}
