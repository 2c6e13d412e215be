/* Which way a write goes, and the record of that in the route log and the report. */
#ifndef INTERPOSE_POLICY_ROUTE_H
#define INTERPOSE_POLICY_ROUTE_H

#include "interpose/registry/open_datasets.h"
#include "support/text.h"

enum routing {
    ROUTE_REFUSED,
    ROUTE_INDEPENDENT,
    ROUTE_COLLECTIVE,
    ROUTE_SINGLE_RANK,
    ROUTE_DEFERRED,
    ROUTE_BACKGROUND,
    ROUTE_SERIAL
};

enum transfer_mode { TRANSFER_INDEPENDENT, TRANSFER_COLLECTIVE, TRANSFER_INVALID };

enum transfer_mode route_transfer_mode(hid_t transfer_list);

/* A rank with an invalid transfer list cannot tell what the others do, so it joins them, and fails there. */
enum routing route_choose(const struct open_dataset *handle, enum transfer_mode mode);

void route_record(struct open_dataset *handle, enum routing route);
void route_record_forwarded(struct open_dataset *handle, const char *reason);

/* True if even a write that is forwarded has to be recorded, or may have to be rounded. */
bool route_is_watched(void);

/* For a write to anything but a dataset in a tracked file. */
void route_record_untracked(struct library *library, hid_t id);

/* The name of any object, as a word of a log line. It may read metadata. */
struct text_word route_label(const struct real_hdf5 *table, hid_t id);

#endif
