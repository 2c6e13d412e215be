/* One record for each open dataset, which all its handles share. */
#ifndef INTERPOSE_REGISTRY_OPEN_DATASETS_H
#define INTERPOSE_REGISTRY_OPEN_DATASETS_H

#include "aggregation/serial/serial_write.h"
#include "interpose/registry/open_files.h"
#include "interpose/report/report_sample.h"

/* Stands for the name of a dataset that has none, or whose name cannot be asked for. */
#define NO_NAME "(unnamed)"

/* The way that a dataset's calls take; see interpose/paths/. */
enum path { PATH_FORWARD, PATH_SERIAL, PATH_DIRECT, PATH_JOURNAL, PATHS };

struct open_dataset {
    struct dataset dataset;
    struct open_file *file;
    enum path path;
    size_t references;
    LIST_HEAD(, handle) handles;

    const char *name;   /* its path in the file, or a stand-in */
    char *names;        /* holds the name and the label; NULL until HDF5 has given one */
    bool awaits_search; /* for its name */
    char stand_in_name[sizeof "(unnamed:ffffffffffffffff)"]; /* keeps its figures apart until then */
    struct report_entry *entry;
    struct report_sample sample;

    /* In a serial file. */
    struct serial_writes writes;
    uint64_t hdf5_cache_bytes; /* by which we have had its chunk cache enlarged */
    bool is_unflushed;
    LIST_ENTRY(open_dataset) among_unflushed;
};

/*
 * Learns all that takes the dataset's header, and chooses its path. After a failure the record still serves
 * to join a collective call, and in an MPI-IO file it is never NULL. It has no references yet.
 */
struct open_dataset *open_datasets_adopt(struct open_file *file, hid_t id, uint64_t address, bool has_name,
                                         struct failure *failure);

/* Again, after the file has stopped deferring. */
void open_datasets_choose_path(struct open_dataset *open);

/* Asks HDF5, which searches the whole file unless the dataset was opened by name. */
void open_datasets_learn_name(struct open_dataset *open, hid_t id);

/* HDF5 has been given a write or a resize, and its chunk cache may hold the result. */
void open_datasets_changed(struct open_dataset *open);

/* That cache has been flushed. */
void open_datasets_flushed(struct open_dataset *open);

/* Its last handle has closed. HDF5 may give its address to another, so nothing of it stays. Calls no HDF5. */
void open_datasets_gone(struct open_dataset *open);

struct open_dataset *open_datasets_hold(struct open_dataset *open);
void open_datasets_release(struct open_dataset *open);

#endif
