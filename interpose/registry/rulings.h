/*
 * Which path each dataset's rules go by. In a serial or read-only file it is the one by which the dataset is
 * opened. In a writable MPI-IO file, ranks that chose differently would wait for each other, and one may open
 * a dataset alone. So there all paths are settled in calls that every rank makes, and hold until the file
 * closes.
 */
#ifndef INTERPOSE_REGISTRY_RULINGS_H
#define INTERPOSE_REGISTRY_RULINGS_H

#include "interpose/registry/open_files.h"

/* Collective. For the datasets at and below `name`, in a file that has just been opened or copied to. */
void rulings_settle_all(struct open_file *file, hid_t location, const char *name);

/* Collective. The path of what is about to be created as `name`, for free(); or NULL. */
char *rulings_agree_on_path(const struct open_file *file, hid_t location, const char *name);

/* For a dataset that has no record yet; or NULL. Reads its attributes. */
struct ruling *rulings_find(const struct open_file *file, hid_t dataset, uint64_t address, bool may_ask_name,
                            struct failure *failure);

#endif
