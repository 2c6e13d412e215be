/* From an identifier to its records, which become the call's subject. What is met for the first time is
 * adopted. */
#ifndef INTERPOSE_REGISTRY_LOOKUP_H
#define INTERPOSE_REGISTRY_LOOKUP_H

#include "interpose/registry/call.h"
#include "interpose/registry/handles.h"

/* The tracked file that an identifier of any type is in; or NULL. Local. */
struct open_file *lookup_file(struct call *call, hid_t id);

/*
 * The dataset, if it is one in a tracked file; or NULL. Local. If `failure` is set, the record serves only to
 * join a collective call.
 */
struct open_dataset *lookup_dataset(struct call *call, hid_t id, struct failure *failure);

/* Adopts nothing, and calls no HDF5. NULL if the identifier has no handle. */
struct handle *lookup_known(struct call *call, hid_t id);

/* After the program has opened or created a file. */
void lookup_new_file(struct call *call, hid_t id);

/*
 * After any object is opened or created: as lookup_dataset(). It learns at once all that takes the header,
 * since later one rank may have to learn it when the others need not.
 */
struct open_dataset *lookup_new_object(struct call *call, hid_t id, bool by_name);

/* After an identifier has been released. */
void lookup_forget_if_closed(struct call *call, hid_t id);

#endif
