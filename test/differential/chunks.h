/* The steps that make direct chunk calls. All are collective over the team. */
#ifndef DIFFERENTIAL_CHUNKS_H
#define DIFFERENTIAL_CHUNKS_H

#include "sequence.h"

/* Ranks take turns to write whole chunks, filtered as the dataset has asked. */
void step_write_chunks(struct sequence *sequence);

/* Every rank reads one stored chunk, which must decode by the pipeline that the dataset has asked for. */
void step_read_chunk(struct sequence *sequence);

/* Every rank asks where a chunk lies, which commits what is pending. */
void step_locate_chunk(struct sequence *sequence);

#endif
