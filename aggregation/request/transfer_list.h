/* The properties of a transfer list that choose a kind of parallel I/O, and that report the kind used. */
#ifndef AGGREGATION_REQUEST_TRANSFER_LIST_H
#define AGGREGATION_REQUEST_TRANSFER_LIST_H

#include "aggregation/plan/plan.h"

enum transfer_mode { TRANSFER_INDEPENDENT, TRANSFER_COLLECTIVE, TRANSFER_INVALID };

enum transfer_mode transfer_list_mode(hid_t list);

/* A collective list as an independent one, until transfer_list_restore(). Any other is given as it is. */
struct independent_list {
    hid_t list;
    hid_t collective; /* or 0 */
};
struct independent_list transfer_list_make_independent(hid_t list);
void transfer_list_restore(struct independent_list independent);

struct io_hints transfer_list_hints(hid_t list);

/* Sets what H5Pget_mpio_actual_io_mode() and its siblings give. */
void transfer_list_report(hid_t list, enum strategy strategy);

/*
 * The same after a read, to say what HDF5 alone would have said. It gives up collective I/O for a conversion
 * or a transform on any rank; a read sends no message, so only this rank's count.
 */
void transfer_list_report_read(hid_t list, hid_t dataset, hid_t memory_type);

/* True if the list turns off checksums, or has a callback that may overrule a filter's failure. */
bool transfer_list_forgives_damage(hid_t list);

bool transfer_list_has_transform(hid_t list);

#endif
