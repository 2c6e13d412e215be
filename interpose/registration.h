/* Gives an HDF5 that has no LZ4 or Zstandard filter ours, so that it can create and read such datasets. */
#ifndef INTERPOSE_REGISTRATION_H
#define INTERPOSE_REGISTRATION_H

#include "interpose/library.h"

/* Does its work once each time that the library starts. */
void registration_offer(struct library *library);

bool registration_covers(int filter);

#endif
