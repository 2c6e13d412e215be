#include "interpose/policy/same_name_check.h"

#include "support/numbers.h"

#include <limits.h>
#include <stdio.h>
#include <string.h>

/* Collective. Paths may differ because the ranks have come to one group by different links. */
static bool has_rank_0s_path(const struct open_dataset *open, struct failure *failure)
{
    char path[PATH_MAX];
    uint64_t ours = 0;
    uint64_t theirs = 0;

    snprintf(path, sizeof path, "%s", open->name);
    if (!team_broadcast(&open->file->file.team, 0, path, sizeof path, failure))
        return false;
    const hid_t other = h5.Dopen2(open->dataset.id, path, H5P_DEFAULT);
    const bool same = other >= 0 && real_hdf5_identify(other, &theirs, NULL, failure) &&
                      real_hdf5_identify(open->dataset.id, &ours, NULL, failure) && ours == theirs;
    real_hdf5_release(other);
    return same;
}

bool same_name_check(struct call *call, const struct open_dataset *open, const char *name)
{
    enum { LINK, NOT_LINK, PATH, NOT_PATH, LACKS_PATH, VOTES };
    const struct file *file = &open->file->file;
    const char *slash = strrchr(name, '/');
    const uint64_t link = hash_text(slash ? slash + 1 : name);
    const uint64_t path = hash_text(open->name);
    uint64_t votes[VOTES] = {link, ~link, path, ~path, !open->names || strlen(open->name) >= PATH_MAX};
    struct failure failure = {0};

    if (team_agree_on_max(&file->team, votes, VOTES, &failure)) {
        if (votes[LACKS_PATH] ? votes[LINK] == ~votes[NOT_LINK] : votes[PATH] == ~votes[NOT_PATH])
            return true;
        if (votes[LACKS_PATH] || !has_rank_0s_path(open, &failure))
            failure_record(&failure,
                           "the ranks created different datasets in one call; in parallel HDF5 every "
                           "rank has to create every dataset, in the same order");
    }
    if (team_agree(&file->team, &failure))
        return true;
    call_fail(call, file, open->dataset.label, &failure);
    return false;
}
