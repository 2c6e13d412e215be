#include "aggregation/deferred/ordering.h"

#include "aggregation/deferred/journal/journal.h"
#include "support/log.h"
#include "support/numbers.h"
#include "support/text.h"

#include <stdlib.h>

/* A program whose ranks take turns would pay every wait in full, so each that runs out shortens the next. */
enum { HALVINGS_PER_MISS = 2, MOST_HALVINGS = 10 };

static void disband(struct ordering *ordering)
{
    shared_clock_close(&ordering->clock);
    team_disband(&ordering->meeting.team);
    free(ordering);
}

struct ordering *ordering_join(struct file *file, struct failure *failure)
{
    const struct team *team = &file->team;
    struct ordering *ordering = file->engine->orderings;

    while (ordering && ordering->team_comm != team->comm)
        ordering = ordering->next;
    if (ordering) {
        ordering->users++;
        return ordering;
    }

    ordering = failure_calloc(failure, 1, sizeof *ordering);
    if (!team_agree(team, failure) || !ordering) {
        free(ordering);
        return NULL;
    }
    ordering->meeting.team.size = 1;
    if (team->size > 1)
        team_form(&ordering->meeting.team, team->comm, failure);
    if (!shared_clock_open(&ordering->clock, team, failure)) {
        disband(ordering);
        return NULL;
    }
    ordering->team_comm = team->comm;
    ordering->users = 1;
    ordering->next = file->engine->orderings;
    return file->engine->orderings = ordering;
}

void ordering_leave(struct ordering *ordering, struct engine *engine)
{
    struct ordering **link = &engine->orderings;

    if (--ordering->users > 0)
        return;
    while (*link != ordering)
        link = &(*link)->next;
    *link = ordering->next;
    disband(ordering);
}

static void warn_of_absence(const struct file *file, enum meeting_kind kind)
{
    log_warning("%s: not every rank came to a collective %s within H5SLUICE_WAIT, so %s; raise that if ranks "
                "were only late, or set it to 0 if they are not meant to come",
                text_word(file->name).text, kind == MEETING_READ ? "read" : "write",
                kind == MEETING_READ ? "it may miss what they were about to write"
                                     : "it may take effect before what they were about to write");
}

static enum meeting_outcome attend(struct file *file, enum meeting_kind kind, uint64_t *votes, size_t count)
{
    struct ordering *ordering = file->journal->ordering;

    if (kind == MEETING_OF_ALL)
        return meeting_attend(&ordering->meeting, kind, 0, votes, count);
    if (file->settings.wait_nanoseconds == 0 && file->team.size > 1)
        return MEETING_MISSED;

    struct patience *patience = &ordering->patience[kind];
    const enum meeting_outcome outcome = meeting_attend(
        &ordering->meeting, kind, file->settings.wait_nanoseconds >> patience->halvings, votes, count);
    if (outcome == MEETING_HELD && patience->halvings > 0)
        patience->halvings--;
    if (outcome == MEETING_TIMED_OUT) {
        patience->halvings = (unsigned)smaller(patience->halvings + HALVINGS_PER_MISS, MOST_HALVINGS);
        if (!patience->warned)
            warn_of_absence(file, kind);
        patience->warned = true;
    }
    return outcome;
}

bool ordering_meet(struct file *file, enum meeting_kind kind, uint64_t *values, size_t count)
{
    struct shared_clock *clock = file->journal->clock;
    uint64_t votes[MEETING_MAX_VALUES] = {shared_clock_is_stale(clock)};

    for (size_t i = 0; i < count; i++)
        votes[1 + i] = values[i];
    if (attend(file, kind, votes, 1 + count) != MEETING_HELD)
        return false;
    for (size_t i = 0; i < count; i++)
        values[i] = votes[1 + i];
    if (votes[0])
        shared_clock_set(clock, &file->team, &(struct failure){0});
    return true;
}
