/*
 * The check before a collective write: have all ranks come to write the same thing? A rank in the engine
 * and one in HDF5, or in another file, would wait for each other for ever. HDF5 starts every collective write
 * with a reduction of its own, so no forwarded write waits here that would not wait there.
 */
#ifndef INTERPOSE_POLICY_SAME_CALL_CHECK_H
#define INTERPOSE_POLICY_SAME_CALL_CHECK_H

#include "interpose/paths/path.h"

/* What this rank has passed to one call. It starts zeroed but for `mode`. */
struct same_call {
    enum transfer_mode mode;
    struct open_file *file; /* where the other ranks are expected; or NULL */
    uint64_t datasets;      /* a hash, in which all that are forwarded are alike */
    bool routes;
    bool seeks_name;     /* of a routed dataset; after the check, true if any rank does */
    const char *mistake; /* why the call names no dataset; or NULL */
};

/* Local. Enters one dataset of the call, with what lookup_dataset() gave for it. */
void same_call_enter(struct same_call *same_call, hid_t id, const struct open_dataset *open);

/*
 * Collective if the write is. False on every rank, with `call` failed, if the ranks disagree. A mistake that
 * all have made is left for HDF5 to report. `label` is for the error line, and may be NULL.
 */
bool same_call_check(struct same_call *same_call, struct call *call, const char *label);

#endif
