/* The creation of datasets, which COMPRESS, the rules and the store may amend. Collective, as it is in HDF5.
 */
#ifndef INTERPOSE_POLICY_CREATION_H
#define INTERPOSE_POLICY_CREATION_H

#include "interpose/policy/compress.h"
#include "interpose/policy/hdf5_cache.h"

/* The arguments of any form of H5Dcreate. The rest starts zeroed. */
struct creation {
    hid_t location;
    const char *name; /* NULL for an anonymous dataset */
    hid_t type;
    hid_t space;
    hid_t link_list;
    hid_t creation_list;
    hid_t access_list;

    bool is_planned; /* COMPRESS or a rule applies, and `plan` is set */
    bool is_amended; /* it came from the store's create() */
    struct compression plan;
    struct larger_cache cache;
    char *path; /* if the file has rules */
};

/* Gives the dataset; or a negative identifier if it is to be created just as the program asked. */
hid_t creation_amend(struct call *call, struct creation *asked);

/* After either. If the call has failed by now, the dataset is closed again. */
void creation_finish(struct call *call, struct creation *asked, hid_t id);

/* After an object has been created without a name, or been given one by H5Olink. */
void creation_keep_unlinked(struct call *call, hid_t id);
void creation_link(struct call *call, hid_t id, const char *name);

#endif
