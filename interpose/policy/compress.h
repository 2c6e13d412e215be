/* The chunks and the pipeline that H5SLUICE_COMPRESS and the rules give a new dataset. */
#ifndef INTERPOSE_POLICY_COMPRESS_H
#define INTERPOSE_POLICY_COMPRESS_H

#include "interpose/policy/chunk_shape.h"
#include "interpose/registry/open_files.h"

struct compression {
    struct dataset_settings settings; /* set by the caller, like the next */
    const char *path;
    bool adds_pipeline, sets_chunk;
    bool has_other_chunks, has_other_filters; /* a rule has replaced what the program chose */
    const char *refusal; /* the route log's word for why the dataset is left alone; or NULL */
    hid_t list;          /* the creation list to use in place of the program's, for the caller to close */
    struct chunking chunking;
};

/* False if these settings leave every dataset as the program asks for it. */
bool compress_is_asked_for(const struct dataset_settings *settings);

/* Collective, and gives the same answer on every rank. The program's list is not changed. */
void compress_plan(struct compression *plan, const struct open_file *file, hid_t type, hid_t space,
                   hid_t creation_list);

/* Keeps what direct chunk calls need to know of the program's own choice. */
void compress_note_changes(const struct compression *plan, struct ruling *ruling, hid_t creation_list);

/* Once for a job, if the dataset is left alone because its plugin is missing or has refused it. */
void compress_warn_of_plugin(const struct compression *plan, const struct open_file *file);

void compress_log(const struct compression *plan, const char *label);

#endif
