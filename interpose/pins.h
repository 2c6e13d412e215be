/*
 * Journals know a dataset by its address, and HDF5 frees that address when an object without links is closed,
 * at which we cannot commit. So such objects hold a link count of ours until the file's last commit.
 * Every function here changes metadata, and so is collective.
 */
#ifndef INTERPOSE_PINS_H
#define INTERPOSE_PINS_H

#include "interpose/call.h"

/* Pins each open dataset and group that has no link. */
void pins_hold_unlinked(struct call *call, struct open_file *file, hid_t location);

/* Pins a dataset or group that was just created without a name. */
void pins_hold(struct call *call, struct open_file *file, hid_t object);

/* After the program has given the object a link of its own. */
void pins_release(struct open_file *file, hid_t object);

void pins_release_all(struct open_file *file, hid_t location);

#endif
