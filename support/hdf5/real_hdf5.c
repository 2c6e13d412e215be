#include "support/hdf5/real_hdf5.h"

#include <dlfcn.h>
#include <string.h>

#define VERSION_NUMBER(major, minor, release) ((major)*1000000 + (minor)*1000 + (release))

struct real_hdf5 real_hdf5_parallel;
_Thread_local struct real_hdf5 *real_hdf5_in_use = &real_hdf5_parallel;

static void find(void *scope, const char *name, void *pointer, struct failure *failure)
{
    void *symbol = dlsym(scope, name);
    memcpy(pointer, &symbol, sizeof symbol);
    if (!symbol && failure)
        failure_record_as(failure, FAILURE_UNSUPPORTED, "the program's HDF5 has no %s", name);
}

static bool check_version(struct real_hdf5 *library, struct failure *failure)
{
    unsigned major = 0;
    unsigned minor = 0;
    unsigned release = 0;

    library->get_libversion(&major, &minor, &release);
    unsigned version = VERSION_NUMBER(major, minor, release);
    library->old_parallel_filters =
        version < VERSION_NUMBER(1, 10, 9) || (major == 1 && minor == 12 && release < 2);
    library->is_tested = version == VERSION_NUMBER(1, 10, 8) || version == VERSION_NUMBER(1, 14, 6) ||
                         version == VERSION_NUMBER(2, 2, 0);
    library->has_special_spaces = version >= VERSION_NUMBER(1, 13, 0);
    return (version >= VERSION_NUMBER(1, 10, 7) && major <= 2) ||
           FAILURE_AS(failure, FAILURE_UNSUPPORTED,
                      "the program uses HDF5 %u.%u.%u, and h5sluice supports 1.10.7 to 2.x", major, minor,
                      release);
}

bool real_hdf5_load(struct real_hdf5 *library, void *function_scope, void *variable_scope,
                    struct failure *failure)
{
#define X(type, name, parameters) find(function_scope, "H5" #name, &library->name, NULL);
    REAL_HDF5_OPTIONAL_FUNCTIONS(X)
#undef X
    find(function_scope, "H5get_libversion", &library->get_libversion, failure);
    if (failure->failed || !check_version(library, failure))
        return false;

#define X(name) find(function_scope, "H5" #name, &library->name, failure);
    REAL_HDF5_FUNCTIONS(X)
#undef X
#define X(type, name, parameters) find(function_scope, "H5" #name, &library->name, failure);
    REAL_HDF5_SIZE_FUNCTIONS(X)
#undef X
#define X(name, symbol) find(variable_scope, symbol, &library->name, failure);
    REAL_HDF5_VARIABLES(X)
#undef X
    if (library->TS_mutex_lock && library->TS_mutex_unlock && !library->TS_api_lock)
        find(function_scope, "H5_g", &library->api_mutex, NULL); /* which starts with the mutex */
    if (library->TS_user_cb_prepare || !library->TS_api_unlock)
        library->TS_api_lock = NULL; /* a build for concurrency has a lock that is not recursive */
    return !failure->failed;
}

static herr_t take_deepest(unsigned depth, const H5E_error2_t *error, void *deepest)
{
    if (depth == 0)
        *(H5E_error2_t *)deepest = *error;
    return 0;
}

/* Its strings last until the next call to HDF5. */
static H5E_error2_t deepest_error(void)
{
    H5E_error2_t deepest = {0};
    h5.Ewalk2(H5E_DEFAULT, H5E_WALK_UPWARD, take_deepest, &deepest);
    return deepest;
}

bool real_hdf5_check(int64_t status, const char *action, struct failure *failure)
{
    if (status >= 0)
        return true;
    const H5E_error2_t error = deepest_error();
    const bool no_memory = error.min_num == *h5.error_no_space || error.min_num == *h5.error_cannot_allocate;
    return FAILURE_AS(failure, no_memory ? FAILURE_NO_MEMORY : FAILURE_OTHER, "%s: %s", action,
                      error.desc ? error.desc : "HDF5 gave no cause");
}

bool real_hdf5_failed_in(const char *word)
{
    const char *function = deepest_error().func_name;
    return function && strstr(function, word);
}

void real_hdf5_lock(void)
{
    if (h5.api_mutex)
        h5.TS_mutex_lock(h5.api_mutex);
    else if (h5.TS_api_lock)
        h5.TS_api_lock();
}

void real_hdf5_unlock(void)
{
    if (h5.api_mutex)
        h5.TS_mutex_unlock(h5.api_mutex);
    else if (h5.TS_api_lock)
        h5.TS_api_unlock();
}

void real_hdf5_release(hid_t id)
{
    if (id > 0)
        h5.Idec_ref(id);
}

herr_t real_hdf5_read_chunk(hid_t dataset, const uint64_t *corner, uint32_t *mask, void *out, size_t capacity)
{
    return h5.Dread_chunk2 ? h5.Dread_chunk2(dataset, H5P_DEFAULT, corner, mask, out, &capacity)
                           : h5.Dread_chunk(dataset, H5P_DEFAULT, corner, mask, out);
}

herr_t real_hdf5_encode_list(hid_t list, void *image, size_t *bytes)
{
    if (h5.Pencode2)
        return h5.Pencode2(list, image, bytes, H5P_DEFAULT);
    return h5.Pencode ? h5.Pencode(list, image, bytes) : -1;
}

hid_t real_hdf5_decode_type(const void *image, size_t bytes)
{
    return h5.Tdecode2 ? h5.Tdecode2(image, bytes) : h5.Tdecode(image);
}

enum { BASIC_FIELDS = 1, DATASET_OBJECT = 1 };

/* How H5O_info_t starts up to 1.10. */
struct object_info {
    unsigned long file_number;
    uint64_t address;
    int type;
    unsigned links;
};

static struct object_info read_info(const void *info)
{
    const struct {
        unsigned long file_number;
        struct object_token token;
        int type;
        unsigned links;
    } *since_1_12 = info;

    return h5.Oget_info3 ? (struct object_info){since_1_12->file_number, since_1_12->token.address,
                                                since_1_12->type, since_1_12->links}
                         : *(const struct object_info *)info;
}

static bool get_info(hid_t object, struct object_info *info, struct failure *failure)
{
    _Alignas(struct object_info) char room[256];

    if (!real_hdf5_check((h5.Oget_info3 ? h5.Oget_info3 : h5.Oget_info2)(object, room, BASIC_FIELDS),
                         "identifying an object", failure))
        return false;
    *info = read_info(room);
    return true;
}

bool real_hdf5_identify(hid_t object, uint64_t *address, unsigned *links, struct failure *failure)
{
    struct object_info info;

    if (!get_info(object, &info, failure))
        return false;
    *address = info.address;
    if (links)
        *links = info.links;
    return true;
}

bool real_hdf5_locate(hid_t object, uint64_t *file_number, uint64_t *address, struct failure *failure)
{
    struct object_info info;

    if (!get_info(object, &info, failure))
        return false;
    *file_number = info.file_number;
    *address = info.address;
    return true;
}

struct visit {
    dataset_visitor *visit;
    void *context;
};

static herr_t visit_object(hid_t start, const char *name, const void *info, void *data)
{
    const struct visit *visit = data;
    const struct object_info object = read_info(info);

    (void)start;
    if (object.type == DATASET_OBJECT)
        visit->visit(name, object.address, visit->context);
    return 0;
}

bool real_hdf5_visit_datasets(hid_t location, const char *name, dataset_visitor *visit, void *context,
                              struct failure *failure)
{
    return real_hdf5_check((h5.Oget_info3 ? h5.Ovisit_by_name3 : h5.Ovisit_by_name2)(
                               location, name, H5_INDEX_NAME, H5_ITER_INC, visit_object,
                               &(struct visit){visit, context}, BASIC_FIELDS, H5P_DEFAULT),
                           "listing the datasets", failure);
}

struct shutdown_notice {
    void (*notify)(void *context);
    void *context;
};

static herr_t give_notice(const char *name, size_t bytes, void *value)
{
    const struct shutdown_notice *notice = value;

    (void)name, (void)bytes;
    notice->notify(notice->context);
    return 0;
}

/* HDF5 closes the property lists that are left, after its files. H5atclose() came only with 1.12.1. */
bool real_hdf5_on_shutdown(const struct real_hdf5 *library, void (*notify)(void *context), void *context)
{
    struct shutdown_notice notice = {notify, context};

    return library->Pinsert2(library->Pcreate(*library->dataset_access), "h5sluice", sizeof notice, &notice,
                             NULL, NULL, NULL, NULL, NULL, give_notice) >= 0;
}

hid_t real_hdf5_open_address(hid_t location, uint64_t address)
{
    return h5.Oopen_by_token ? h5.Oopen_by_token(location, (struct object_token){.address = address})
                             : h5.Oopen_by_addr(location, address);
}

/* H5Oget_info() loads the header whatever it is asked for. An old-style reference is just the address. */
bool real_hdf5_address_of(hid_t object, uint64_t *address, struct failure *failure)
{
    enum { OLD_OBJECT_REFERENCE = 0 };

    *address = 0;
    return real_hdf5_check(
        h5.Rcreate(address, object, ".", (H5R_type_t)OLD_OBJECT_REFERENCE, H5I_INVALID_HID),
        "finding an object's address", failure);
}

void real_hdf5_read_nothing(hid_t dataset, hid_t memory_type, hid_t transfer_list, struct failure *failure)
{
    hid_t nothing = h5.Dget_space(dataset);

    h5.Sselect_none(nothing);
    real_hdf5_check(h5.Dread(dataset, memory_type, nothing, nothing, transfer_list, NULL),
                    "loading the chunk index", failure);
    real_hdf5_release(nothing);
}

void real_hdf5_load_index(hid_t dataset, struct failure *failure)
{
    if (h5.old_parallel_filters)
        return;
    hid_t type = h5.Dget_type(dataset);

    real_hdf5_read_nothing(dataset, type, H5P_DEFAULT, failure);
    real_hdf5_release(type);
}

/* H5Dget_offset() is far quicker than H5Dget_create_plist(), which copies the list and reads the header. */
bool real_hdf5_may_be_chunked(const struct real_hdf5 *library, hid_t id)
{
    return library->Iget_type(id) == H5I_DATASET && library->Dget_offset(id) == HADDR_UNDEF;
}

bool real_hdf5_is_native(hid_t object)
{
    char name[32] = "";
    return !h5.VLget_connector_name ||
           (h5.VLget_connector_name(object, name, sizeof name) > 0 && strcmp(name, "native") == 0);
}

/* The list holds a bare pointer, and no public function turns that into an identifier. */
hid_t real_hdf5_listed_selection(hid_t transfer_list, hid_t dataset_space, struct failure *failure)
{
    void *listed = NULL;

    if (h5.Pget(transfer_list, "dset_io_selection", &listed) < 0 || !listed) {
        failure_record(failure, "the file dataspace is H5S_PLIST, but the transfer list holds no selection");
        return H5I_INVALID_HID;
    }
    void *copy = h5.S_copy && h5.I_register ? h5.S_copy(listed, false, true) : NULL;
    hid_t space = copy ? h5.I_register(H5I_DATASPACE, copy, true) : H5I_INVALID_HID;
    if (real_hdf5_check(space < 0 ? space : h5.Sextent_copy(space, dataset_space),
                        "copying the transfer list's selection", failure))
        return space;
    real_hdf5_release(space);
    return H5I_INVALID_HID;
}

/* A driver's state starts with the public H5FD_t, and this driver's handle is the field after that. */
H5FD_t *real_hdf5_driver_state(void *handle, hid_t driver)
{
    H5FD_t *state = (H5FD_t *)handle - 1;
    return state->driver_id == driver ? state : NULL;
}

/* H5Fget_eoa() refuses the MPI-IO driver, and H5Fget_filesize() fails once it has written. */
uint64_t real_hdf5_allocated_end(void *handle, hid_t driver)
{
    H5FD_t *state = real_hdf5_driver_state(handle, driver);
    haddr_t end = state ? h5.FDget_eoa(state, H5FD_MEM_DRAW) : HADDR_UNDEF;
    return end == HADDR_UNDEF ? 0 : end;
}
