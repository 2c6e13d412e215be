/* The steps that change which datasets a file has, and through which handles. All are collective. */
#ifndef DIFFERENTIAL_OBJECTS_H
#define DIFFERENTIAL_OBJECTS_H

#include "sequence.h"

void step_replace_handle(struct sequence *sequence);

/* Moves each dataset's second handle to a second identifier of the file, or back. */
void step_switch_file_handle(struct sequence *sequence);

/* These delete a dataset. What comes in its place is likely to get its address, and has another rule. */
void step_replace_by_new(struct sequence *sequence);
void step_replace_by_copy(struct sequence *sequence);

#endif
