/* A random rules file, and what it does to the values. */
#ifndef DIFFERENTIAL_RULES_H
#define DIFFERENTIAL_RULES_H

#include "sequence.h"

/* Draws dataset->rule. It matches the names of the dataset's copies too. */
void rules_draw(struct sequence *sequence, struct dataset *dataset);

/* Spells the datasets' rules in a new file, among lines that must have no effect, and gives its path. */
const char *rules_write(struct sequence *sequence, bool defers_all);

/* Rounds values of the dataset's type as its rule asks. */
void rules_round(const struct dataset *dataset, void *values, size_t count);

/* For the reference, after a write. Rounding changes no value a second time. */
void rules_round_stored(const struct dataset *dataset, hid_t handle);

#endif
