/*
 * The program's own HDF5, found at run time, and every way in which its versions differ.
 * We link no HDF5, so macros such as H5P_FILE_ACCESS and H5F_ACC_RDWR, which hide symbols, are off limits.
 */
#ifndef SUPPORT_HDF5_REAL_HDF5_H
#define SUPPORT_HDF5_REAL_HDF5_H

#include "support/failure.h"
#include "support/mpi/real_mpi.h"

#include <hdf5.h>
#include <stdbool.h>
#include <stdint.h>

/* Values that are the same in every version that has them. */
enum { ACCESS_READ_WRITE = 1, ACCESS_TRUNCATE = 2, SPACE_BLOCK = 1, SPACE_FROM_LIST = 2 };
enum { ACCESS_SWMR_READ = 0x40 };
enum { DRIVER_ALLOCATES_EARLY = 0x200 };

/* clang-format off */
/* In every version, and declared as in the headers of this build. */
#define REAL_HDF5_FUNCTIONS(X) \
    X(Dcreate2) X(Dget_create_plist) X(Dget_space) X(Dget_type) X(Dopen2) X(Dread) X(Dwrite) \
    X(Dcreate_anon) X(Dget_offset) X(Dscatter) X(Sget_simple_extent_npoints) \
    X(Eget_current_stack) X(Eset_current_stack) \
    X(Eauto_is_v2) X(Eclear2) X(Eget_auto2) X(Epush2) X(Eset_auto2) X(Ewalk2) \
    X(Fcreate) X(Fget_file_image) X(Fget_intent) X(Fget_obj_count) X(Fget_obj_ids) \
    X(Fget_vfd_handle) X(Fopen) X(Fflush) X(get_libversion) \
    X(Idec_ref) X(Iget_file_id) X(Iget_name) X(Iget_ref) X(Iget_type) X(Iinc_ref) X(Iis_valid) \
    X(Ldelete) X(Odecr_refcount) X(Oincr_refcount) \
    X(Pclose) X(Pcopy) X(Pcreate) X(Pexist) X(Pfill_value_defined) X(Pget) X(Pget_alloc_time) X(Pget_chunk_opts) \
    X(Pget_data_transform) X(Pget_driver) X(Pget_external_count) X(Pget_fclose_degree) X(Pget_fill_time) X(Pget_fill_value) \
    X(Pget_filter2) X(Pget_layout) X(Pget_libver_bounds) X(Pget_nfilters) X(Pisa_class) X(Pset) X(Pset_alloc_time) \
    X(Premove_filter) X(Pset_chunk_cache) X(Pset_fapl_core) X(Pset_file_image) X(Pset_filter) X(Pset_libver_bounds) \
    X(Rcreate) X(Sextent_copy) X(Sget_select_hyper_nblocks) X(Sget_select_npoints) X(Sget_select_type) \
    X(Sis_regular_hyperslab) X(Sselect_none) \
    X(Tconvert) X(Tcopy) X(Tequal) X(Tget_class) X(Tget_member_index) X(Tget_member_name) \
    X(Tget_member_offset) X(Tget_member_type) X(Tget_nmembers) X(Tget_size) X(Tget_super) X(Tis_variable_str) \
    X(Dget_access_plist) X(Fget_access_plist) X(Fget_name) X(Pget_cache) X(Pget_chunk_cache) X(Pinsert2) X(Eclose_stack) \
    X(Dget_space_status) X(Pget_edc_check) X(Pset_data_transform) X(Oopen) \
    X(Acreate2) X(Adelete) X(Aexists) X(Aget_name) X(Aget_space) X(Aopen) X(Aread) X(Arename_by_name) X(Awrite) \
    X(Fget_mdc_size) X(Pdecode) X(Pset_create_intermediate_group) X(Tencode) \
    X(Zfilter_avail) X(Zregister) X(free_memory)

/* In every version. Their hsize_t is unsigned long long in some and uint64_t in others; we say uint64_t. */
#define REAL_HDF5_SIZE_FUNCTIONS(X) \
    X(herr_t, Dget_chunk_storage_size, (hid_t, const uint64_t *, uint64_t *)) \
    X(herr_t, Dget_chunk_info, (hid_t, hid_t, uint64_t, uint64_t *, unsigned *, uint64_t *, uint64_t *)) \
    X(herr_t, Dget_chunk_info_by_coord, (hid_t, const uint64_t *, unsigned *, uint64_t *, uint64_t *)) \
    X(herr_t, Dget_num_chunks, (hid_t, hid_t, uint64_t *)) \
    X(herr_t, Dset_extent, (hid_t, const uint64_t *)) \
    X(herr_t, Dwrite_chunk, (hid_t, hid_t, uint32_t, const uint64_t *, size_t, const void *)) \
    X(haddr_t, FDget_eoa, (void *, H5FD_mem_t)) \
    X(herr_t, Pget_alignment, (hid_t, uint64_t *, uint64_t *)) \
    X(int, Pget_chunk, (hid_t, int, uint64_t *)) \
    X(herr_t, Pset_chunk, (hid_t, int, const uint64_t *)) \
    X(hid_t, Screate_simple, (int, const uint64_t *, const uint64_t *)) \
    X(herr_t, Sget_regular_hyperslab, (hid_t, uint64_t *, uint64_t *, uint64_t *, uint64_t *)) \
    X(herr_t, Sget_select_bounds, (hid_t, uint64_t *, uint64_t *)) \
    X(herr_t, Sget_select_elem_pointlist, (hid_t, uint64_t, uint64_t, uint64_t *)) \
    X(herr_t, Sget_select_hyper_blocklist, (hid_t, uint64_t, uint64_t, uint64_t *)) \
    X(int, Sget_simple_extent_dims, (hid_t, uint64_t *, uint64_t *)) \
    X(herr_t, Sselect_hyperslab, \
      (hid_t, H5S_seloper_t, const uint64_t *, const uint64_t *, const uint64_t *, const uint64_t *))

/* NULL in some builds: the first six in serial ones, the others by version. */
#define REAL_HDF5_OPTIONAL_FUNCTIONS(X) \
    X(herr_t, Fget_mpi_atomicity, (hid_t, bool *)) \
    X(herr_t, Pget_all_coll_metadata_ops, (hid_t, bool *)) \
    X(herr_t, Pget_dxpl_mpio, (hid_t, H5FD_mpio_xfer_t *)) \
    X(herr_t, Pget_fapl_mpio, (hid_t, MPI_Comm *, MPI_Info *)) \
    X(herr_t, Pset_fapl_mpio, (hid_t, MPI_Comm, MPI_Info)) \
    X(herr_t, Pset_dxpl_mpio, (hid_t, H5FD_mpio_xfer_t)) \
    X(herr_t, Dread_chunk, (hid_t, hid_t, const uint64_t *, uint32_t *, void *)) \
    X(herr_t, Dread_chunk2, (hid_t, hid_t, const uint64_t *, uint32_t *, void *, size_t *)) \
    X(herr_t, Eget_auto1, (herr_t (**)(void *), void **)) \
    X(herr_t, Eset_auto1, (herr_t (*)(void *), void *)) \
    X(herr_t, Eis_paused, (hid_t, bool *)) X(herr_t, Epause_stack, (hid_t)) X(herr_t, Eresume_stack, (hid_t)) \
    X(herr_t, Oget_info2, (hid_t, void *, unsigned)) \
    X(herr_t, Oget_info3, (hid_t, void *, unsigned)) \
    X(herr_t, Ovisit_by_name2, (hid_t, const char *, int, int, object_visitor *, void *, unsigned, hid_t)) \
    X(herr_t, Ovisit_by_name3, (hid_t, const char *, int, int, object_visitor *, void *, unsigned, hid_t)) \
    X(hid_t, Oopen_by_addr, (hid_t, uint64_t)) \
    X(hid_t, Oopen_by_token, (hid_t, struct object_token)) \
    X(herr_t, Pencode, (hid_t, void *, size_t *)) \
    X(herr_t, Pencode2, (hid_t, void *, size_t *, hid_t)) \
    X(herr_t, Pset_relax_file_integrity_checks, (hid_t, uint64_t)) \
    X(hid_t, Tdecode, (const void *)) X(hid_t, Tdecode2, (const void *, size_t)) \
    X(ssize_t, VLget_connector_name, (hid_t, char *, size_t)) \
    X(herr_t, TS_mutex_lock, (void *)) X(herr_t, TS_mutex_unlock, (void *)) \
    X(herr_t, TS_api_lock, (void)) X(herr_t, TS_api_unlock, (void)) X(herr_t, TS_user_cb_prepare, (void)) \
    X(H5Z_class2_t *, Z_find, (H5Z_filter_t)) \
    X(hid_t, I_register, (H5I_type_t, const void *, bool)) \
    X(void *, S_copy, (const void *, bool, bool))

/* Identifiers that HDF5 sets each time it starts. */
#define REAL_HDF5_VARIABLES(X) \
    X(dataset_access, "H5P_CLS_DATASET_ACCESS_ID_g") X(dataset_create, "H5P_CLS_DATASET_CREATE_ID_g") \
    X(dataset_transfer, "H5P_CLS_DATASET_XFER_ID_g") X(file_access, "H5P_CLS_FILE_ACCESS_ID_g") \
    X(link_create, "H5P_CLS_LINK_CREATE_ID_g") \
    X(error_class, "H5E_ERR_CLS_g") X(error_dataset, "H5E_DATASET_g") X(error_read, "H5E_READERROR_g") \
    X(error_no_space, "H5E_NOSPACE_g") X(error_cannot_allocate, "H5E_CANTALLOC_g") \
    X(error_write, "H5E_WRITEERROR_g") X(byte_type, "H5T_STD_U8LE_g") \
    X(float_le, "H5T_IEEE_F32LE_g") X(float_be, "H5T_IEEE_F32BE_g") X(double_le, "H5T_IEEE_F64LE_g") \
    X(double_be, "H5T_IEEE_F64BE_g") X(native_int, "H5T_NATIVE_INT_g") \
    X(native_double, "H5T_NATIVE_DOUBLE_g") X(int8_le, "H5T_STD_I8LE_g") X(int16_le, "H5T_STD_I16LE_g") \
    X(int64_le, "H5T_STD_I64LE_g") X(uint16_le, "H5T_STD_U16LE_g") X(uint32_le, "H5T_STD_U32LE_g") \
    X(uint64_le, "H5T_STD_U64LE_g")
/* clang-format on */

typedef herr_t object_visitor(hid_t start, const char *name, const void *info, void *data);

/* H5O_token_t, as the native connector fills it. */
struct object_token {
    uint64_t address;
    uint64_t unused;
};

/* NOLINTBEGIN(bugprone-macro-parentheses): the arguments are names and parameter lists. */
struct real_hdf5 {
#define X(name) __typeof__(H5##name) *name;
    REAL_HDF5_FUNCTIONS(X)
#undef X
#define X(type, name, parameters) type(*name) parameters;
    REAL_HDF5_SIZE_FUNCTIONS(X)
    REAL_HDF5_OPTIONAL_FUNCTIONS(X)
#undef X
#define X(name, symbol) const hid_t *name;
    REAL_HDF5_VARIABLES(X)
#undef X
    void *api_mutex; /* of a thread-safe build before 2.0 */
    /* Before 1.10.9 and 1.12.2, a write stops at 2 GiB. */
    bool old_parallel_filters;
    bool is_tested;          /* one of the versions that the tests run on */
    bool has_special_spaces; /* H5S_BLOCK and H5S_PLIST */
};
/* NOLINTEND(bugprone-macro-parentheses) */

/* The one HDF5 whose MPI-IO files we serve. */
extern struct real_hdf5 real_hdf5_parallel;

/*
 * The HDF5 that this thread is working on. A process can hold several, and serial files are served in all of
 * them. It is the parallel one until a wrapper says otherwise, and so always on the filter threads.
 */
extern _Thread_local struct real_hdf5 *real_hdf5_in_use __attribute__((tls_model("initial-exec")));
#define h5 (*real_hdf5_in_use)

/* Fills the table from two handles for dlsym(). It fails if that HDF5 is too old or too new. */
bool real_hdf5_load(struct real_hdf5 *library, void *function_scope, void *variable_scope,
                    struct failure *failure);

/* True if `status` is not negative. Otherwise records the deepest cause on the error stack, after `action`.
 */
bool real_hdf5_check(int64_t status, const char *action, struct failure *failure);

/* True if the deepest entry of the error stack comes from a function with `word` in its name. */
bool real_hdf5_failed_in(const char *word);

/*
 * The recursive lock that a thread-safe HDF5 takes in every call. A thread in one of its callbacks has it
 * already, so it must come before any lock of ours that is held across calls to HDF5.
 */
void real_hdf5_lock(void);
void real_hdf5_unlock(void);

/* Closes an identifier of any type, if it is one. */
void real_hdf5_release(hid_t id);

/* H5Dread_chunk() into room for `capacity` bytes, which is enough. */
herr_t real_hdf5_read_chunk(hid_t dataset, const uint64_t *corner, uint32_t *mask, void *out,
                            size_t capacity);

/* H5Pencode() and H5Tdecode(), under whichever names they have. */
herr_t real_hdf5_encode_list(hid_t list, void *image, size_t *bytes);
hid_t real_hdf5_decode_type(const void *image, size_t bytes);

/* An object's address, which identifies it in its file, and its number of links. Reads metadata. */
bool real_hdf5_identify(hid_t object, uint64_t *address, unsigned *links, struct failure *failure);
hid_t real_hdf5_open_address(hid_t location, uint64_t address);

/* The same, with a number for its file that no other opening gets until HDF5 shuts down. */
bool real_hdf5_locate(hid_t object, uint64_t *file_number, uint64_t *address, struct failure *failure);

/* Tells of the datasets at and below `name`, each once, by their names from there. Reads much metadata. */
typedef void dataset_visitor(const char *name, uint64_t address, void *context);
bool real_hdf5_visit_datasets(hid_t location, const char *name, dataset_visitor *visit, void *context,
                              struct failure *failure);

/*
 * Has that HDF5 call `notify` once as it next shuts down, whatever makes it: after that it numbers its
 * identifiers anew, and has forgotten its filters. `notify` must not call it.
 */
bool real_hdf5_on_shutdown(const struct real_hdf5 *library, void (*notify)(void *context), void *context);

/* The address alone. It reads no metadata, so one rank may ask without the others. */
bool real_hdf5_address_of(hid_t object, uint64_t *address, struct failure *failure);

/*
 * From 1.14, every H5Dread and H5Dwrite under collective metadata reads loads the top of the chunk index,
 * with a broadcast unless all ranks have done so lately. Whatever stands in for one of those calls must do
 * the same.
 */
void real_hdf5_load_index(hid_t dataset, struct failure *failure);

/* H5Dread with nothing selected. Collective if the transfer list is. */
void real_hdf5_read_nothing(hid_t dataset, hid_t memory_type, hid_t transfer_list, struct failure *failure);

/* False unless it is a dataset that is not known to be contiguous. Quick, and reads no metadata. */
bool real_hdf5_may_be_chunked(const struct real_hdf5 *library, hid_t id);

/* False if the object belongs to a VOL connector other than HDF5's own. */
bool real_hdf5_is_native(hid_t object);

/* A new dataspace with the extent of `dataset_space` and the selection that H5S_PLIST stands for. */
hid_t real_hdf5_listed_selection(hid_t transfer_list, hid_t dataset_space, struct failure *failure);

/* The MPI-IO driver's public state, from what H5Fget_vfd_handle() and H5Pget_driver() gave; or NULL. */
H5FD_t *real_hdf5_driver_state(void *handle, hid_t driver);

/* Where the space that HDF5 has allocated ends in that file, or 0 if that cannot be told. */
uint64_t real_hdf5_allocated_end(void *handle, hid_t driver);

#endif
