/* The record of which way each write has gone, in the route log and the report. */
#ifndef INTERPOSE_PATHS_ROUTE_H
#define INTERPOSE_PATHS_ROUTE_H

#include "interpose/registry/call.h"
#include "support/text.h"

enum route_mode { ROUTE_COLLECTIVE, ROUTE_SINGLE_RANK, ROUTE_DEFERRED, ROUTE_BACKGROUND, ROUTE_SERIAL };

/* For the call's dataset. */
void route_record(const struct call *call, enum route_mode route);
void route_record_forwarded(struct call *call, const struct arguments *arguments, const char *reason);

/* For the report: what the write selects, in the file's type. 0 if there is no report. */
uint64_t route_count_bytes(struct call *call, const struct arguments *arguments);

/* For a write to anything but a dataset in a tracked file. */
void route_record_untracked(struct library *library, hid_t id);

/* The name of any object, as a word of a log line. It may read metadata. */
struct text_word route_label(const struct real_hdf5 *table, hid_t id);

/* After a write has been counted: gives the report its samples. */
void route_sample(struct call *call, const struct arguments *arguments);

#endif
