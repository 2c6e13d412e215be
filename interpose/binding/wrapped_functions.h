/*
 * Every HDF5 function that we wrap, as X(result, name, parameters, arguments). A wrapper has a C name of its
 * own and is exported by a label, so that it compiles whatever the headers of this build declare.
 */
#ifndef INTERPOSE_BINDING_WRAPPED_FUNCTIONS_H
#define INTERPOSE_BINDING_WRAPPED_FUNCTIONS_H

#include "support/hdf5/real_hdf5.h"

/* clang-format off */
/* The _async forms start with where they were called from, and end with an event set. */
#define ORIGIN const char *source, const char *function, unsigned line
#define PASS_ORIGIN source, function, line

#define TRANSFER hid_t id, hid_t type, hid_t memory_space, hid_t file_space, hid_t list
#define TRANSFERS size_t count, hid_t *id, hid_t *type, hid_t *memory_space, hid_t *file_space, hid_t list
#define PASS_TRANSFER id, type, memory_space, file_space, list

#define NTH_LINK hid_t id, const char *group, int index, int order, uint64_t n, hid_t access
#define PASS_NTH_LINK id, group, index, order, n, access

#define FILE_CREATORS(X) \
    X(hid_t, Fcreate, (const char *name, unsigned flags, hid_t creation, hid_t access), \
      (name, flags, creation, access)) \
    X(hid_t, Fcreate_async, (ORIGIN, const char *name, unsigned flags, hid_t creation, hid_t access, hid_t events), \
      (PASS_ORIGIN, name, flags, creation, access, events))

#define FILE_OPENERS(X) \
    X(hid_t, Fopen, (const char *name, unsigned flags, hid_t access), (name, flags, access)) \
    X(hid_t, Fopen_async, (ORIGIN, const char *name, unsigned flags, hid_t access, hid_t events), \
      (PASS_ORIGIN, name, flags, access, events))

#define CREATORS(X) \
    X(hid_t, Dcreate2, (hid_t id, const char *name, hid_t type, hid_t space, hid_t link, hid_t creation, \
                        hid_t access), (id, name, type, space, link, creation, access)) \
    X(hid_t, Dcreate_async, (ORIGIN, hid_t id, const char *name, hid_t type, hid_t space, hid_t link, \
                             hid_t creation, hid_t access, hid_t events), \
      (PASS_ORIGIN, id, name, type, space, link, creation, access, events))

#define OPENERS_BY_NAME(X) \
    X(hid_t, Dopen2, (hid_t id, const char *name, hid_t access), (id, name, access)) \
    X(hid_t, Dopen_async, (ORIGIN, hid_t id, const char *name, hid_t access, hid_t events), \
      (PASS_ORIGIN, id, name, access, events)) \
    X(hid_t, Oopen, (hid_t id, const char *name, hid_t access), (id, name, access)) \
    X(hid_t, Oopen_async, (ORIGIN, hid_t id, const char *name, hid_t access, hid_t events), \
      (PASS_ORIGIN, id, name, access, events))

#define OPENERS_BY_INDEX(X) \
    X(hid_t, Oopen_by_idx, (NTH_LINK), (PASS_NTH_LINK)) \
    X(hid_t, Oopen_by_idx_async, (ORIGIN, NTH_LINK, hid_t events), (PASS_ORIGIN, PASS_NTH_LINK, events))

#define OPENERS_BY_ADDRESS(X) \
    X(hid_t, Oopen_by_addr, (hid_t id, uint64_t address), (id, address)) \
    X(hid_t, Oopen_by_token, (hid_t id, struct object_token token), (id, token)) \
    X(hid_t, Rdereference1, (hid_t id, int kind, const void *reference), (id, kind, reference)) \
    X(hid_t, Rdereference2, (hid_t id, hid_t access, int kind, const void *reference), \
      (id, access, kind, reference)) \
    X(hid_t, Ropen_object, (void *reference, hid_t list, hid_t access), (reference, list, access)) \
    X(hid_t, Ropen_object_async, (ORIGIN, void *reference, hid_t list, hid_t access, hid_t events), \
      (PASS_ORIGIN, reference, list, access, events))

#define WRITERS(X) \
    X(herr_t, Dwrite, (TRANSFER, const void *buffer), (PASS_TRANSFER, buffer)) \
    X(herr_t, Dwrite_async, (ORIGIN, TRANSFER, const void *buffer, hid_t events), \
      (PASS_ORIGIN, PASS_TRANSFER, buffer, events))
#define MULTI_WRITERS(X) \
    X(herr_t, Dwrite_multi, (TRANSFERS, const void **buffer), (count, PASS_TRANSFER, buffer)) \
    X(herr_t, Dwrite_multi_async, (ORIGIN, TRANSFERS, const void **buffer, hid_t events), \
      (PASS_ORIGIN, count, PASS_TRANSFER, buffer, events))

#define READERS(X) \
    X(herr_t, Dread, (TRANSFER, void *buffer), (PASS_TRANSFER, buffer)) \
    X(herr_t, Dread_async, (ORIGIN, TRANSFER, void *buffer, hid_t events), \
      (PASS_ORIGIN, PASS_TRANSFER, buffer, events))
#define MULTI_READERS(X) \
    X(herr_t, Dread_multi, (TRANSFERS, void **buffer), (count, PASS_TRANSFER, buffer)) \
    X(herr_t, Dread_multi_async, (ORIGIN, TRANSFERS, void **buffer, hid_t events), \
      (PASS_ORIGIN, count, PASS_TRANSFER, buffer, events))

#define RESIZERS(X) \
    X(herr_t, Dset_extent, (hid_t id, const uint64_t *extent), (id, extent)) \
    X(herr_t, Dset_extent_async, (ORIGIN, hid_t id, const uint64_t *extent, hid_t events), \
      (PASS_ORIGIN, id, extent, events))

#define CHUNK_AT hid_t id, hid_t list, const uint64_t *corner, uint32_t *mask, void *out
#define UNSIZED_CHUNK_READERS(X) \
    X(herr_t, Dread_chunk, (CHUNK_AT), (id, list, corner, mask, out)) \
    X(herr_t, Dread_chunk1, (CHUNK_AT), (id, list, corner, mask, out))

#define CHUNK_LOCATORS(X) \
    X(herr_t, Dget_chunk_info, (hid_t id, hid_t space, uint64_t n, uint64_t *corner, unsigned *mask, \
                                uint64_t *address, uint64_t *bytes), (id, space, n, corner, mask, address, bytes)) \
    X(herr_t, Dget_chunk_info_by_coord, (hid_t id, const uint64_t *corner, unsigned *mask, uint64_t *address, \
                                         uint64_t *bytes), (id, corner, mask, address, bytes))

#define COPY hid_t from, const char *name, hid_t to, const char *new_name, hid_t options, hid_t link
#define COPIERS(X) \
    X(herr_t, Ocopy, (COPY), (from, name, to, new_name, options, link)) \
    X(herr_t, Ocopy_async, (ORIGIN, COPY, hid_t events), \
      (PASS_ORIGIN, from, name, to, new_name, options, link, events))

#define FILTER_USERS(X) \
    X(herr_t, Pset_filter, (hid_t list, int filter, unsigned flags, size_t count, const unsigned *values), \
      (list, filter, flags, count, values)) \
    X(htri_t, Zfilter_avail, (int filter), (filter)) \
    X(herr_t, Zget_filter_info, (int filter, unsigned *flags), (filter, flags))

#define ATTRIBUTE const char *name, hid_t type, hid_t space, hid_t creation, hid_t access
#define PASS_ATTRIBUTE name, type, space, creation, access

#define ATTRIBUTE_CREATORS(X) \
    X(hid_t, Acreate1, (hid_t id, const char *name, hid_t type, hid_t space, hid_t creation), \
      (id, name, type, space, creation)) \
    X(hid_t, Acreate2, (hid_t id, ATTRIBUTE), (id, PASS_ATTRIBUTE)) \
    X(hid_t, Acreate_async, (ORIGIN, hid_t id, ATTRIBUTE, hid_t events), (PASS_ORIGIN, id, PASS_ATTRIBUTE, events))

#define ATTRIBUTE_WRITERS(X) \
    X(herr_t, Awrite, (hid_t id, hid_t type, const void *values), (id, type, values)) \
    X(herr_t, Awrite_async, (ORIGIN, hid_t id, hid_t type, const void *values, hid_t events), \
      (PASS_ORIGIN, id, type, values, events))

/*
 * The calls whose wrappers only name their effect, which is one of those in interpose/policy/effects.h, and the
 * identifier that it is on.
 */
#define RECLAIM hid_t type, hid_t space, hid_t list, void *buffer
#define CLOSER(E, X, name) \
    E(X, releases, id, herr_t, name, (hid_t id), (id)) \
    E(X, releases, id, herr_t, name##_async, (ORIGIN, hid_t id, hid_t events), (PASS_ORIGIN, id, events))
#define EFFECTS(E, X) \
    E(X, flushes_dataset, id, herr_t, Dflush, (hid_t id), (id)) \
    E(X, flushes_dataset, id, herr_t, Oflush, (hid_t id), (id)) \
    E(X, flushes_dataset, id, herr_t, Oflush_async, (ORIGIN, hid_t id, hid_t events), (PASS_ORIGIN, id, events)) \
    E(X, flushes_file, id, herr_t, Fflush, (hid_t id, int scope), (id, scope)) \
    E(X, flushes_file, id, herr_t, Fflush_async, (ORIGIN, hid_t id, int scope, hid_t events), \
      (PASS_ORIGIN, id, scope, events)) \
    E(X, flushes_all_files, 0, herr_t, Zunregister, (int filter), (filter)) \
    E(X, reads_whole_file, id, ssize_t, Fget_file_image, (hid_t id, void *image, size_t room), (id, image, room)) \
    E(X, changes_dataset, id, herr_t, Drefresh, (hid_t id), (id)) \
    E(X, changes_dataset, id, herr_t, Orefresh, (hid_t id), (id)) \
    E(X, changes_dataset, id, herr_t, Orefresh_async, (ORIGIN, hid_t id, hid_t events), (PASS_ORIGIN, id, events)) \
    E(X, rewrites_file, id, herr_t, Dformat_convert, (hid_t id), (id)) \
    E(X, rewrites_file, id, herr_t, Fstart_swmr_write, (hid_t id), (id)) \
    E(X, moves_link, id, herr_t, Gmove, (hid_t id, const char *old, const char *name), (id, old, name)) \
    E(X, moves_link, id, herr_t, Gmove2, (hid_t id, const char *old, hid_t to, const char *name), (id, old, to, name)) \
    E(X, moves_link, id, herr_t, Lmove, (hid_t id, const char *old, hid_t to, const char *name, hid_t link, \
                                         hid_t access), (id, old, to, name, link, access)) \
    E(X, deletes, id, herr_t, Gunlink, (hid_t id, const char *name), (id, name)) \
    E(X, deletes, id, herr_t, Ldelete, (hid_t id, const char *name, hid_t access), (id, name, access)) \
    E(X, deletes, id, herr_t, Ldelete_async, (ORIGIN, hid_t id, const char *name, hid_t access, hid_t events), \
      (PASS_ORIGIN, id, name, access, events)) \
    E(X, deletes, id, herr_t, Ldelete_by_idx, (NTH_LINK), (PASS_NTH_LINK)) \
    E(X, deletes, id, herr_t, Ldelete_by_idx_async, (ORIGIN, NTH_LINK, hid_t events), \
      (PASS_ORIGIN, PASS_NTH_LINK, events)) \
    E(X, deletes, id, herr_t, Odecr_refcount, (hid_t id), (id)) \
    CLOSER(E, X, Aclose) CLOSER(E, X, Dclose) CLOSER(E, X, Fclose) CLOSER(E, X, Gclose) CLOSER(E, X, Oclose) \
    CLOSER(E, X, Tclose) \
    E(X, releases, id, int, Idec_ref, (hid_t id), (id)) \
    E(X, destroys_references, 0, herr_t, Dvlen_reclaim, (RECLAIM), (type, space, list, buffer)) \
    E(X, destroys_references, 0, herr_t, Rdestroy, (void *reference), (reference)) \
    E(X, destroys_references, 0, herr_t, Treclaim, (RECLAIM), (type, space, list, buffer))
#define WITHOUT_EFFECT(X, effect, subject, ...) X(__VA_ARGS__)

typedef int chunk_visitor(const uint64_t *corner, unsigned mask, uint64_t address, uint64_t bytes, void *data);

/* Each of these has a wrapper that is written out. */
#define SINGLE_WRAPPERS(X) \
    X(hid_t, Acreate_by_name, (hid_t id, const char *object, ATTRIBUTE, hid_t link), ()) \
    X(hid_t, Aopen_by_name, (hid_t id, const char *object, const char *name, hid_t access, hid_t link), ()) \
    X(herr_t, Arename, (hid_t id, const char *old, const char *name), ()) \
    X(herr_t, Arename_by_name, (hid_t id, const char *object, const char *old, const char *name, hid_t link), ()) \
    X(herr_t, close, (void), ()) \
    X(herr_t, Dchunk_iter, (hid_t id, hid_t list, chunk_visitor *visit, void *data), ()) \
    X(hid_t, Dcreate1, (hid_t id, const char *name, hid_t type, hid_t space, hid_t creation), ()) \
    X(hid_t, Dcreate_anon, (hid_t id, hid_t type, hid_t space, hid_t creation, hid_t access), ()) \
    X(herr_t, Dextend, (hid_t id, const uint64_t *extent), ()) \
    X(herr_t, Dget_chunk_storage_size, (hid_t id, const uint64_t *corner, uint64_t *bytes), ()) \
    X(hid_t, Dget_create_plist, (hid_t id), ()) \
    X(herr_t, Dget_num_chunks, (hid_t id, hid_t space, uint64_t *count), ()) \
    X(uint64_t, Dget_offset, (hid_t id), ()) \
    X(herr_t, Dget_space_status, (hid_t id, H5D_space_status_t *allocation), ()) \
    X(uint64_t, Dget_storage_size, (hid_t id), ()) \
    X(hid_t, Dopen1, (hid_t id, const char *name), ()) \
    X(herr_t, Dread_chunk2, (CHUNK_AT, size_t *capacity), ()) \
    X(herr_t, Dwrite_chunk, (hid_t id, hid_t list, uint32_t mask, const uint64_t *corner, size_t bytes, \
                             const void *stored), ()) \
    X(herr_t, Fmount, (hid_t id, const char *name, hid_t child, hid_t list), ()) \
    X(hid_t, Gcreate_anon, (hid_t id, hid_t creation, hid_t access), ()) \
    X(herr_t, Olink, (hid_t id, hid_t group, const char *name, hid_t link, hid_t access), ())

#define WRAPPERS(X) \
    FILE_CREATORS(X) FILE_OPENERS(X) CREATORS(X) OPENERS_BY_NAME(X) OPENERS_BY_INDEX(X) OPENERS_BY_ADDRESS(X) \
    WRITERS(X) MULTI_WRITERS(X) READERS(X) MULTI_READERS(X) RESIZERS(X) UNSIZED_CHUNK_READERS(X) CHUNK_LOCATORS(X) \
    COPIERS(X) FILTER_USERS(X) ATTRIBUTE_CREATORS(X) ATTRIBUTE_WRITERS(X) EFFECTS(WITHOUT_EFFECT, X) SINGLE_WRAPPERS(X)
/* clang-format on */

#define EXPORTED_AS(symbol) __asm__(symbol) __attribute__((visibility("default")))

/* NOLINTBEGIN(bugprone-macro-parentheses): the arguments are names and parameter lists. */
#define X(result, name, parameters, arguments) result wrap_##name parameters EXPORTED_AS("H5" #name);
WRAPPERS(X)
#undef X

/* What each wrapper forwards to. */
struct next_functions {
#define X(result, name, parameters, arguments) result(*name) parameters;
    WRAPPERS(X)
#undef X
};
/* NOLINTEND(bugprone-macro-parentheses) */

#endif
