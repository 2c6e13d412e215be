#include "interpose/policy/same_call_check.h"

#include "support/log.h"
#include "support/numbers.h"

void same_call_enter(struct same_call *same_call, hid_t id, const struct open_dataset *open)
{
    if (!open) {
        if (h5.Iget_type(id) != H5I_DATASET || h5.Iis_valid(id) <= 0)
            same_call->mistake = "the identifier is not that of an open dataset";
        return;
    }
    const bool routed = !open->dataset.refusal;
    if (open->file->file.team.size == 1)
        return;
    if (routed ? open->path == PATH_JOURNAL : same_call->mode != TRANSFER_COLLECTIVE)
        return;
    if (!same_call->file)
        same_call->file = open->file;
    same_call->routes |= routed;
    same_call->seeks_name |= routed && open->awaits_search && (open->file->report || log_categories);
    same_call->datasets = hash_mix(same_call->datasets, routed ? open->dataset.address : 0);
}

/* For a rank that names no dataset. NULL unless the others must come to this file's check. */
static struct open_file *only_meeting_place(void)
{
    struct open_file *first = open_files_after(NULL);

    for (const struct open_file *file = first; file; file = open_files_after(file))
        if (file->file.journal || file->rank_set != first->rank_set)
            return NULL;
    return first;
}

/* Files that have the same ranks share the oldest one's team. Sets which of those files this one is. */
static const struct team *find_team(const struct open_file *file, uint64_t *place)
{
    const struct open_file *oldest = file;

    *place = 0;
    for (const struct open_file *other = open_files_after(NULL); other != file;
         other = open_files_after(other))
        if (other->rank_set == file->rank_set && ++*place == 1)
            oldest = other;
    return &oldest->file.team;
}

/* Among files that hold no filtered dataset, every rank is bound for HDF5. */
static bool is_needed(const struct open_file *file)
{
    for (const struct open_file *other = open_files_after(NULL); other; other = open_files_after(other))
        if (other->rank_set == file->rank_set && other->may_hold_filtered)
            return true;
    return false;
}

static bool agree(struct same_call *same_call, const struct open_file *file, struct failure *failure)
{
    enum { ANSWER, NOT_ANSWER, MISTAKEN, ROUTES, SEEKS_NAME, VOTES };
    uint64_t place;
    const struct team *team = find_team(file, &place);
    const uint64_t answer =
        same_call->mistake ? 0 : hash_mix(same_call->routes ? same_call->datasets : 0, place);
    uint64_t votes[VOTES] = {answer, ~answer, same_call->mistake != NULL, same_call->routes,
                             same_call->seeks_name};

    if (!team_agree_on_max(team, votes, VOTES, failure))
        return false;
    same_call->seeks_name = votes[SEEKS_NAME];
    if (votes[ANSWER] == ~votes[NOT_ANSWER] && !(votes[MISTAKEN] && votes[ROUTES]))
        return true;
    if (same_call->mistake)
        failure_record(failure, "%s", same_call->mistake);
    else if (!votes[MISTAKEN])
        failure_record(failure, "the ranks passed different datasets to one collective write%s",
                       votes[ROUTES] ? "; with H5SLUICE_DEFER=1 each rank may write a filtered one of its own"
                                     : ", in different files");
    return team_agree(team, failure);
}

bool same_call_check(struct same_call *same_call, struct call *call, const char *label)
{
    struct failure failure = {0};
    const struct open_file *file = same_call->file;

    if (!file && same_call->mistake && same_call->mode == TRANSFER_COLLECTIVE &&
        call->library == library_served())
        file = only_meeting_place();
    if (!file || same_call->mode == TRANSFER_INDEPENDENT || !is_needed(file) ||
        agree(same_call, file, &failure))
        return true;
    call_fail(call, &file->file, label, &failure);
    return false;
}
