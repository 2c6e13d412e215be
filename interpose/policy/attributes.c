#include "interpose/policy/attributes.h"

#include "aggregation/engine/rounding_marks.h"
#include "interpose/registry/lookup.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* A program that copies a rounded dataset, or rounds by itself, makes the mark too, and must not find ours
 * there. */
void attributes_begin(struct call *call, struct attribute_change *change, hid_t location, const char *object,
                      const char *name, bool is_new)
{
    change->owner = H5I_INVALID_HID;
    if (call->registry->watched_files == 0 || !name || !rounding_marks_include(name) ||
        !lookup_file(call, location) || !call->file->file.rules)
        return;
    call_work(call);
    change->owner = h5.Oopen(location, object, H5P_DEFAULT);
    const struct open_dataset *open =
        h5.Iget_type(change->owner) == H5I_DATASET ? lookup_new_object(call, change->owner, false) : NULL;

    if (!open || !open->dataset.ruling || open->dataset.ruling->settings.keep_bits == 0) {
        attributes_end(call, change);
        change->owner = H5I_INVALID_HID;
        return;
    }
    change->before = open->dataset.ruling->rounding;
    if (is_new && strcmp(name, ROUNDING_MARK) == 0)
        h5.Adelete(change->owner, ROUNDING_MARK);
}

void attributes_begin_write(struct call *call, struct attribute_change *change, hid_t attribute)
{
    char name[sizeof ROUNDING_MARK + 1] = "";

    if (call->registry->watched_files > 0) {
        call_work(call);
        h5.Aget_name(attribute, sizeof name, name);
    }
    attributes_begin(call, change, attribute, ".", name, false);
}

/*
 * Collective. The first of the new exact values that rounding may have changed, or made of another;
 * or NULL. What an earlier opening has rounded is not known.
 */
static const uint64_t *find_spoilt(const struct dataset *dataset, const struct rounding *before)
{
    const struct rounding *rounding = &dataset->ruling->rounding;
    H5D_space_status_t status = H5D_SPACE_STATUS_NOT_ALLOCATED;
    uint64_t from_end = 0;

    if (!dataset->ruling->is_new)
        h5.Dget_space_status(dataset->id, &status);
    for (size_t i = before->exact_count; i < rounding->exact_count && from_end == 0; i++)
        if (status != H5D_SPACE_STATUS_NOT_ALLOCATED || rounding_may_have_met(before, rounding->exact[i]))
            from_end = rounding->exact_count - i;
    team_agree_on_max(&dataset->file->team, &from_end, 1, NULL);
    return from_end > 0 ? &rounding->exact[rounding->exact_count - from_end] : NULL;
}

/* The fewest digits that give the same element. */
static void spell(char *text, size_t capacity, const struct rounding *rounding, uint64_t bits)
{
    enum { MOST_DIGITS = 17 };

    for (int digits = 6; digits <= MOST_DIGITS; digits++) {
        snprintf(text, capacity, "%.*g", digits, rounding_value_of(rounding, bits));
        if (rounding_bits_of(rounding, strtod(text, NULL)) == bits)
            break;
    }
}

bool attributes_learn(struct call *call, struct attribute_change *change)
{
    struct failure failure = {0};
    char value[32];

    if (change->owner < 0 || call->status < 0)
        return true;
    struct dataset *dataset = &call->dataset->dataset;
    const struct rounding *rounding = &dataset->ruling->rounding;

    call_work(call);
    dataset->id = change->owner;
    rounding_marks_read(dataset->ruling, dataset->id);
    const bool has_more = change->before.keep_bits > 0 && rounding->exact_count > change->before.exact_count;
    const uint64_t *spoilt = has_more ? find_spoilt(dataset, &change->before) : NULL;
    if (!spoilt)
        return true;
    spell(value, sizeof value, rounding, *spoilt);
    failure_record(
        &failure,
        "the missing value %s is named after values were rounded, so missing and valid ones may have been "
        "mixed up; add missing=%s to the dataset's rule, and write it again",
        value, value);
    team_agree(&dataset->file->team, &failure);
    call_fail_in_dataset(call, &failure);
    return false;
}

void attributes_rename_back(struct call *call, const struct attribute_change *change, const char *name,
                            const char *old)
{
    h5.Arename_by_name(change->owner, ".", name, old, H5P_DEFAULT);
    call->dataset->dataset.ruling->rounding = change->before;
}

void attributes_end(struct call *call, const struct attribute_change *change)
{
    if (change->owner < 0)
        return;
    call_work(call);
    real_hdf5_release(change->owner);
    lookup_forget_if_closed(call, change->owner);
}
