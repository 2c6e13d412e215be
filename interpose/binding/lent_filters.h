/*
 * Gives an HDF5 that has no LZ4 or Zstandard filter ours, so that it can create and read such datasets. An
 * installed plugin wins, but to look for one opens every plugin there is, so nothing is done before it is
 * needed.
 */
#ifndef INTERPOSE_BINDING_LENT_FILTERS_H
#define INTERPOSE_BINDING_LENT_FILTERS_H

#include "interpose/binding/library.h"

/* Each does its work once for a filter, each time that the library starts, and leaves no trace in its errors.
 */
void lent_filters_offer(struct library *library, int filter); /* H5Z_FILTER_ALL is every one */
void lent_filters_offer_for_list(struct library *library, hid_t creation_list);

/* Just after the object has been opened, and so reads no metadata that the opening has not. */
void lent_filters_offer_for_object(struct library *library, hid_t id);

bool lent_filters_is_complete(const struct library *library);

#endif
