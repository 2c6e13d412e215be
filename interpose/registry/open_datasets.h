/* The program's dataset identifiers, and what we have learnt about each. */
#ifndef INTERPOSE_REGISTRY_OPEN_DATASETS_H
#define INTERPOSE_REGISTRY_OPEN_DATASETS_H

#include "aggregation/engine/dataset.h"
#include "interpose/registry/call.h"
#include "interpose/report/report_sample.h"

/* Stands for the path of a dataset that has none, or whose path cannot be asked for. */
#define NO_NAME "(unnamed)"

struct open_dataset {
    struct dataset dataset;
    struct open_file *file;
    struct open_dataset *twin; /* the next in a ring of those of one dataset, if chunks are held; or NULL */
    bool is_readable;          /* the engine could read it, whether or not it may write it */
    bool awaits_search;        /* for its path */
    const char *path;          /* or a stand-in */
    struct report_entry *entry;
    struct report_sample sample;
    char *names;                                             /* holds the path and the label */
    char stand_in_path[sizeof "(unnamed:ffffffffffffffff)"]; /* keeps its figures apart until it is linked */
};

/* False if the identifier is known to be of no routed dataset. Quick, and calls no HDF5. */
bool open_datasets_may_be_routed(hid_t id);

/* The same, but true also for a dataset in a read-only file whose reads are routed. */
bool open_datasets_may_be_read(hid_t id);

/* False if it is known to be of a dataset outside the tracked files. As quick. */
bool open_datasets_may_be_tracked(hid_t id);

/* Within a call: true if the identifier is seen at a glance to be of a dataset that is not routed. */
bool open_datasets_rule_out(hid_t id);

/*
 * The handle of a dataset in a tracked file, with the engine's lock taken; or NULL.
 * If `failure` is set, the handle serves only to join a collective call, until the next one is asked for.
 */
struct open_dataset *open_datasets_get(struct call *call, hid_t id, struct failure *failure);

/* open_datasets_get(), but NULL unless the dataset is routed. */
struct open_dataset *open_datasets_get_routed(struct call *call, hid_t id, struct failure *failure);

/*
 * After any object is opened or created: the handle, if it is a dataset in a tracked file; else NULL. Learns
 * at once all that takes its header, since later one rank may have to learn it when the others need not. HDF5
 * knows the path of a dataset that was opened `by_name`, and searches the file for any other's.
 */
struct open_dataset *open_datasets_opened(struct call *call, hid_t id, bool by_name);

/* The path of `name` as seen from `location`, or with NULL that of `location`, for free(); or NULL. */
char *open_datasets_path_of(hid_t location, const char *name);

/* Collective. Searches for the path, for the ranks that lack it. */
void open_datasets_search_name(struct open_dataset *handle);

/* After the dataset has been given a link, and so perhaps its first name. */
void open_datasets_linked(struct call *call, hid_t id);

/* Sets `routes_reads`, again if has_compress_pipeline has changed. */
void open_datasets_decide_reads(struct open_dataset *handle);

bool open_datasets_defer(const struct open_dataset *handle);

/* Within a call. False if the identifier is that of a dataset that is not virtual. */
bool open_datasets_may_be_virtual(hid_t id);

/* True if that function has lately said so. Quick, and calls no HDF5. */
bool open_datasets_is_known_plain(const struct library *library, hid_t id);

bool open_datasets_know(hid_t id);

/* Another handle of the same dataset that is open, in a file that holds chunks; or NULL. */
struct open_dataset *open_datasets_twin(const struct open_dataset *handle);

/* The identifier of any dataset that is known to be open in the file; or a negative one. */
hid_t open_datasets_any_in(const struct open_file *file);

/* Forgets which identifiers are known to be of no concern. */
void open_datasets_drop_stand_ins(void);

/* Before a release. What is quick to learn again is forgotten at once, and needs no open_datasets_drop(). */
bool open_datasets_need_dropping(hid_t id);
void open_datasets_drop(struct call *call, hid_t id);

/* Drops the file's handles. After the last file it drops all, because HDF5 reuses ids once it restarts. */
void open_datasets_drop_file(const struct open_file *file);

#endif
