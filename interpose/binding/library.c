#include "interpose/binding/library.h"

#include <dlfcn.h>
#include <errno.h>
#include <pthread.h>
#include <string.h>

/* Every HDF5 defines this and no wrapper does, so it tells which object is the library. */
#define LANDMARK "H5get_libversion"

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static struct library libraries[LIBRARY_MAX]; /* the first is for callers that have no HDF5 */
static _Atomic size_t library_count;
static struct library *_Atomic served;

_Thread_local unsigned library_work_depth;
static _Thread_local struct library *in_use;

static int64_t absent(void)
{
    return -1;
}

static void *find_in_object(const void *address, const char *name)
{
    void *object = loader_open(address);
    void *symbol = object ? loader_find(object, name) : NULL;

    if (object)
        dlclose(object);
    return symbol;
}

static bool is_in_hdf5(const void *symbol)
{
    return range_holds(loader_range(symbol), (uintptr_t)find_in_object(symbol, LANDMARK));
}

/* Another tool's wrappers may stand between us and HDF5. Those are kept loaded. */
static void find_next(void *object, void *scope, const char *name, void *function)
{
    int64_t (*fallback)(void) = absent;
    void *symbol = object ? loader_find(object, name) : NULL;
    void *first = object ? loader_resolve(RTLD_NEXT, scope, name, NULL) : NULL;

    if (first && first != symbol && !range_holds(loader_range(libraries), (uintptr_t)first) &&
        !is_in_hdf5(first) && loader_open(first))
        symbol = first;
    memcpy(function, symbol ? (void *)&symbol : (void *)&fallback, sizeof symbol);
}

static struct next_functions next_functions_of(void *object, void *scope)
{
    struct next_functions next;

#define X(result, name, parameters, arguments) find_next(object, scope, "H5" #name, &next.name);
    WRAPPERS(X)
#undef X
    return next;
}

static void fill_first_record(void)
{
    libraries[0].next = next_functions_of(NULL, NULL);
    library_count = 1;
}

static struct library *no_library(void)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;

    pthread_once(&once, fill_first_record);
    return &libraries[0];
}

/* With the lock held. */
static struct library *record_holding(const void *address)
{
    for (size_t i = 1; i < library_count; i++)
        if (range_holds(libraries[i].range, (uintptr_t)address))
            return &libraries[i];
    return NULL;
}

static struct library *known_record(const void *address)
{
    pthread_mutex_lock(&lock);
    struct library *library = record_holding(address);
    pthread_mutex_unlock(&lock);
    return library;
}

static void keep_loaded(struct library *library)
{
    /* NOLINTNEXTLINE(performance-no-int-to-ptr) */
    if (library->object && !library->is_kept && loader_open((const void *)library->range.start))
        library->is_kept = true;
}

static struct library *add_record(const void *address, void *scope)
{
    struct library *none = no_library();
    void *object = address ? loader_open(address) : NULL;

    if (!object)
        return none;
    const struct next_functions next = next_functions_of(object, scope);
    const struct address_range range = loader_range(address);
    size_t i = 1;

    pthread_mutex_lock(&lock);
    struct library *library = record_holding(address);
    while (i < library_count && libraries[i].object)
        i++;
    if (!library && i < LIBRARY_MAX) {
        library = &libraries[i];
        *library = (struct library){.next = next, .object = object, .range = range};
        library_count += i == library_count;
    }
    pthread_mutex_unlock(&lock);
    dlclose(object);
    return library ? library : none;
}

/* A program that is built for gprof has a __gmon_start__ of its own. We then learn of no unloading. */
static struct library *record_of(const void *address, void *scope, bool must_stay)
{
    struct library *library = known_record(address);

    if (!library) {
        library = add_record(address, scope);
        must_stay |=
            !range_holds(loader_range(libraries), (uintptr_t)loader_find(RTLD_DEFAULT, "__gmon_start__"));
    }
    if (must_stay)
        keep_loaded(library);
    return library;
}

/* Symbol versions, or a function that the scope's first library lacks, can lead past that to another. */
struct library *library_defining(const char *name, const void *target, void *scope, bool must_stay)
{
    const void *first = known_record(target) ? NULL : loader_resolve(RTLD_NEXT, scope, LANDMARK, NULL);
    const bool is_of_first = first && (find_in_object(first, name) == target || !is_in_hdf5(target));

    return record_of(is_of_first ? first : target, scope, must_stay);
}

/* After a tail call, or through a foreign function interface, the scope is that of some bystander. */
struct library *library_in_scope(void *scope)
{
    const void *landmark = loader_resolve(RTLD_NEXT, scope, LANDMARK, NULL);
    return record_of(landmark ? landmark : loader_find_anywhere(LANDMARK), scope, true);
}

void library_forget_unloaded(struct address_range fresh)
{
    static uint64_t unloads;

    if (library_count < 2)
        return;
    const uint64_t earlier_unloads = unloads;
    unloads = loader_counts().unloads;
    for (size_t i = 1; i < library_count; i++) {
        struct loaded_object object;
        pthread_mutex_lock(&lock);
        const struct address_range range = libraries[i].range;
        pthread_mutex_unlock(&lock);

        /* NOLINTBEGIN(performance-no-int-to-ptr) */
        const bool is_gone =
            (fresh.start < range.end && range.start < fresh.end) ||
            (unloads != earlier_unloads && range.end && !loader_object_at((void *)range.start, &object));
        /* NOLINTEND(performance-no-int-to-ptr) */
        if (is_gone && unloads > 0 && !libraries[i].is_kept) {
            pthread_mutex_lock(&lock);
            libraries[i].object = NULL;
            libraries[i].range = (struct address_range){0};
            pthread_mutex_unlock(&lock);
        }
    }
}

static void examine(struct library *library)
{
    int saved_errno = errno;
    struct real_hdf5 table = {0};
    struct failure fault = {0};

    /* An executable has its own copy of each variable that it names, and HDF5 uses that copy. */
    const bool is_global = range_holds(library->range, (uintptr_t)loader_find(RTLD_NEXT, LANDMARK));
    if (library->object)
        real_hdf5_load(&table, library->object, is_global ? dlopen(NULL, RTLD_LAZY) : library->object,
                       &fault);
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
                          "the program uses two parallel HDF5 libraries, and only the first is supported");
    if (!table->Pget_fapl_mpio)
        return FAILURE_AS(failure, FAILURE_UNSUPPORTED, "the program's HDF5 is not parallel");
    if (!real_mpi_load(library->object, failure))
        return false;
    keep_loaded(library);
    real_hdf5_parallel = *table;
    served = library;
    return library_is_served(library);
}

bool library_serve_serial(struct library *library)
{
    keep_loaded(library);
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
    for (size_t i = library ? library_number(library) + 1 : 0; i < library_count; i++)
        if (libraries[i].is_kept)
            return &libraries[i];
    return NULL;
}

unsigned library_number(const struct library *library)
{
    return (unsigned)(library - libraries);
}
