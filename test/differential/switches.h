/* h5sluice's settings, drawn for each file and each opening. The reference has no h5sluice to read them. */
#ifndef DIFFERENTIAL_SWITCHES_H
#define DIFFERENTIAL_SWITCHES_H

#include "sequence.h"

/* Draws those that hold for the file's life, on which its datasets depend. */
void switches_draw_for_file(struct sequence *sequence);

/* Draws the rest, and puts all in the environment. */
void switches_draw_for_opening(struct sequence *sequence, bool is_creation);

/* A value for COMPRESS. */
const char *switches_draw_pipeline(struct dice *dice);

#endif
