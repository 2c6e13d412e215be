/*
 * What a wrapped call does to the things that we keep. Most wrappers only name one of these effects; see
 * wrapped_functions.h.
 */
#ifndef INTERPOSE_POLICY_EFFECTS_H
#define INTERPOSE_POLICY_EFFECTS_H

#include "interpose/flush/unlinked_objects.h"

/* From an effect's before() to its after(). Starts zeroed. */
struct effect_state {
    bool is_made; /* before() has made the call by other means */
    bool has_begun;
    bool may_lose_chunks;
    struct open_objects open;
    hid_t *held_files;
    size_t held_count;
};

/* `id` is the call's subject. The call is forwarded unless before() has made it, or gives false. Either may
 * be NULL. */
struct effect {
    enum activity activity;
    bool (*before)(struct call *call, hid_t id, struct effect_state *state);
    void (*after)(struct call *call, hid_t id, struct effect_state *state);
};

extern const struct effect effect_flushes_dataset;
extern const struct effect effect_flushes_file;
extern const struct effect effect_flushes_all_files;
extern const struct effect effect_reads_whole_file; /* perhaps on one rank alone */
extern const struct effect effect_changes_dataset;  /* its stored chunks or its extent, behind our back */
extern const struct effect effect_rewrites_file;    /* how any of its datasets is stored */
extern const struct effect effect_moves_link;
extern const struct effect effect_deletes;
extern const struct effect effect_releases;            /* an identifier of any type */
extern const struct effect effect_destroys_references; /* each of which holds an identifier of its file */

/* Before and after H5Fmount. A mounted file closes when no call says so, which leaves no moment for a last
 * commit. */
bool effects_before_mount(struct call *call, hid_t outer, hid_t inner);
void effects_after_mount(struct call *call, hid_t outer, hid_t inner);

#endif
