/* The properties of a transfer list that choose a kind of parallel I/O, and that report the kind used. */
#ifndef AGGREGATION_TRANSFER_LIST_H
#define AGGREGATION_TRANSFER_LIST_H

#include "aggregation/plan.h"

struct io_wish transfer_list_wish(hid_t list);

/* Sets what H5Pget_mpio_actual_io_mode() and its siblings give. */
void transfer_list_report(hid_t list, enum strategy strategy);

#endif
