/*
 * Under DEFER and COMPRESS a file is opened without collective metadata I/O. A chunk index is metadata, so
 * with such reads a rank that reads or measures a dataset alone would wait for the others. Such writes go
 * through a file view, where a transaction could not see what they overwrite.
 */
#ifndef INTERPOSE_POLICY_ACCESS_LIST_H
#define INTERPOSE_POLICY_ACCESS_LIST_H

#include "interpose/binding/library.h"

/* Collective. The list to open a file with: the program's, or a copy for the caller to close. */
hid_t access_list_amend(struct library *library, const char *file_name, hid_t access);

#endif
