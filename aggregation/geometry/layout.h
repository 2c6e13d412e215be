/*
 * Where a sequence of elements lies in an array: as nested strided loops, or else as a list of runs.
 * Offsets count elements from an origin that the user of the layout keeps, so that equal shapes in
 * different places can share one. A layout holds no pointers, and travels as bytes.
 */
#ifndef AGGREGATION_GEOMETRY_LAYOUT_H
#define AGGREGATION_GEOMETRY_LAYOUT_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum { MAX_DIMENSIONS = 32 };

/*
 * One loop of `count` turns, `step` apart, in blocks of `block` turns whose starts are `jump` apart.
 * The first `phase` turns of the first block are missing. A loop without blocks has block == count.
 */
struct axis {
    uint64_t count;
    uint64_t step;
    uint64_t block;
    uint64_t jump;
    uint64_t phase;
};

struct run {
    uint64_t offset;
    uint64_t end; /* the number of elements in this run and all before it */
};

/* Followed by its axes, outermost first, or by its runs. */
struct layout {
    uint64_t elements;
    uint64_t axis_count;
    uint64_t run_count;
};

/* Room for any layout of axes. */
struct strided_layout {
    struct layout layout;
    struct axis axes[MAX_DIMENSIONS];
};

/* `count` runs of `length`, the first at `offset`, `stride` apart. */
struct span {
    uint64_t offset;
    uint64_t length;
    uint64_t count;
    uint64_t stride;
};

static inline struct axis layout_plain_axis(uint64_t count, uint64_t step)
{
    return (struct axis){.count = count, .step = step, .block = count};
}

/* Builds the simplest layout with the same meaning as `axes`, none of which is empty. */
void layout_from_axes(struct strided_layout *strided, const struct axis *axes, unsigned count);

/* Adds elements to a layout of runs, which starts zeroed and has room for one more run. */
void layout_append_run(struct layout *layout, uint64_t offset, uint64_t length);

size_t layout_bytes(const struct layout *layout);

/* For `bytes` that nothing vouches for. True if they are a layout whose offsets are all below `limit`. */
bool layout_is_sound(const struct layout *layout, uint64_t bytes, uint64_t limit);

/* True if the elements follow one another from the origin on. */
bool layout_is_contiguous(const struct layout *layout);

/*
 * The longest regular span that starts at element `position` of the sequence.
 * `hint` starts as 0; it spares a search when positions follow one another.
 */
struct span layout_span(const struct layout *layout, uint64_t position, size_t *hint);

#endif
