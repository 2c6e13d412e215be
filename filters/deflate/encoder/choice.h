/*
 * Chooses the quickest parsers that a chunk's budget allows. Regions are planned together, so the many bytes
 * of a noisy plane, and what the runs parser gains on a top plane, pay for haste on the others.
 */
#ifndef FILTERS_DEFLATE_ENCODER_CHOICE_H
#define FILTERS_DEFLATE_ENCODER_CHOICE_H

#include "filters/deflate/encoder/budget.h"

/* The style of runs that reads back about as quickly as zlib's at a level. */
struct run_style choice_run_style(unsigned level);

/* Gives a schedule for each of the next regions. */
void choice_make(struct chooser *chooser, const struct region *regions, size_t count,
                 struct schedule *schedules);

/* For a plane with too few anchors to plan by. */
enum parser choice_for_small_plane(const struct chooser *chooser, const struct findings *found);

/* Whether a batch that the greedy parser made without a survey can be kept. */
bool choice_keep_greedy(struct chooser *chooser, const struct histogram *histogram);

#endif
