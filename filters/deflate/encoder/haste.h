/* Spends what a plan has left over: one end of a region gets a quicker parser than all of it could have. */
#ifndef FILTERS_DEFLATE_ENCODER_HASTE_H
#define FILTERS_DEFLATE_ENCODER_HASTE_H

#include "filters/deflate/encoder/budget.h"

/* Gives a schedule for each candidate, and adds the cost to the plan. */
void haste_schedule(struct plan *plan, struct schedule *schedules);

#endif
