/*
 * The rest of a real file: up to hundreds of small datasets, in groups and with attributes, that gain a
 * record at a time as a history file's do. Their values follow from a formula, so the reference does not
 * write them.
 */
#ifndef DIFFERENTIAL_CROWD_H
#define DIFFERENTIAL_CROWD_H

#include "opening.h"

enum { MAX_MEMBERS = 500 };

struct sequence;

struct crowd {
    unsigned count, most; /* of members, deleted ones included */
    bool is_large;        /* enough to fill a default metadata cache or pass its dirty threshold */
    bool keeps_handles;   /* or else a member is open only while it is written */
    enum opening opening;
    struct member {
        bool filtered, deleted;
        unsigned records;
        hid_t handle; /* 0 while it is closed */
    } members[MAX_MEMBERS];
};

void crowd_draw(struct crowd *crowd, struct dice *dice, int ranks);

/* Collective. Adds members, appends a record to some or all, and may delete one. */
void crowd_step(struct sequence *sequence);

/* Collective. */
void crowd_close(struct crowd *crowd);

/* For the reference: the team's file must have each member's records and attributes. */
void crowd_compare(const struct crowd *crowd, hid_t file);

#endif
