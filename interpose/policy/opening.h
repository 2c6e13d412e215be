/* The opening of objects. */
#ifndef INTERPOSE_POLICY_OPENING_H
#define INTERPOSE_POLICY_OPENING_H

#include "interpose/registry/call.h"

/* How the program has asked for it. */
struct opening {
    hid_t location;
    const char *name; /* NULL unless it is opened by that alone */
    hid_t access_list;
    bool by_name; /* so that HDF5 knows its name without a search */
};

/*
 * Parallel HDF5 before 1.10.9 fills the chunks of a dataset that has none as it opens it, and so may need a
 * filter before we can tell which. If the first gives true, the opening is tried quietly before the real one.
 */
bool opening_needs_quiet_try(struct call *call);
hid_t opening_end_quiet_try(struct call *call, hid_t id);

/* After HDF5 has opened it. Gives the identifier for the program, which may be that of a second opening. */
hid_t opening_finish(struct call *call, const struct opening *opening, hid_t id);

#endif
