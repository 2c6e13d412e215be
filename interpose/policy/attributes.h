/* The attributes by which a dataset is rounded. Changing one is collective. */
#ifndef INTERPOSE_POLICY_ATTRIBUTES_H
#define INTERPOSE_POLICY_ATTRIBUTES_H

#include "interpose/registry/call.h"

/* One call that concerns an attribute. */
struct attribute_change {
    hid_t owner; /* our identifier of its dataset; negative unless the attribute is one of those, and a rule
                    rounds */
    struct rounding before;
};

/*
 * For the attribute `name`, which may be NULL, of `object` as seen from `location`. `is_new` if the call
 * gives it that name. Call attributes_end() after either.
 */
void attributes_begin(struct call *call, struct attribute_change *change, hid_t location, const char *object,
                      const char *name, bool is_new);
void attributes_begin_write(struct call *call, struct attribute_change *change, hid_t attribute);

/* After the attribute has got its values. False, with the call failed, if rounding has spoilt a missing
 * value. */
bool attributes_learn(struct call *call, struct attribute_change *change);

void attributes_rename_back(struct call *call, const struct attribute_change *change, const char *name,
                            const char *old);
void attributes_end(struct call *call, const struct attribute_change *change);

#endif
