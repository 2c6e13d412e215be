#include "aggregation/geometry/layout.h"

#include "support/numbers.h"

static bool is_plain(const struct axis *axis)
{
    return axis->block == axis->count && axis->phase == 0;
}

static struct axis simplify(struct axis axis)
{
    if (axis.phase + axis.count <= axis.block || axis.jump == axis.block * axis.step)
        return layout_plain_axis(axis.count, axis.step);
    if (axis.block == 1)
        return layout_plain_axis(axis.count, axis.jump);
    return axis;
}

void layout_from_axes(struct strided_layout *strided, const struct axis *axes, unsigned count)
{
    uint64_t elements = 1;
    unsigned kept = 0;

    for (unsigned i = 0; i < count; i++) {
        struct axis axis = simplify(axes[i]);
        elements *= axis.count;
        if (axis.count == 1)
            continue;
        struct axis *outer = kept ? &strided->axes[kept - 1] : NULL;
        if (outer && is_plain(outer) && is_plain(&axis) && outer->step == axis.count * axis.step)
            *outer = layout_plain_axis(outer->count * axis.count, axis.step);
        else
            strided->axes[kept++] = axis;
    }
    if (kept == 0)
        strided->axes[kept++] = layout_plain_axis(1, 1);
    strided->layout = (struct layout){.elements = elements, .axis_count = kept};
}

static const struct axis *axes_of(const struct layout *layout)
{
    return (const struct axis *)(layout + 1);
}

static const struct run *runs_of(const struct layout *layout)
{
    return (const struct run *)(layout + 1);
}

static uint64_t run_start(const struct run *runs, size_t index)
{
    return index ? runs[index - 1].end : 0;
}

void layout_append_run(struct layout *layout, uint64_t offset, uint64_t length)
{
    struct run *runs = (struct run *)(layout + 1);
    size_t last = layout->run_count - 1;
    bool continues =
        layout->run_count > 0 && runs[last].offset + runs[last].end - run_start(runs, last) == offset;

    if (!continues)
        runs[layout->run_count++].offset = offset;
    layout->elements += length;
    runs[layout->run_count - 1].end = layout->elements;
}

size_t layout_bytes(const struct layout *layout)
{
    return sizeof *layout + layout->axis_count * sizeof(struct axis) + layout->run_count * sizeof(struct run);
}

bool layout_is_contiguous(const struct layout *layout)
{
    if (layout->axis_count > 0)
        return layout->axis_count == 1 && is_plain(axes_of(layout)) && axes_of(layout)->step == 1;
    return layout->run_count == 1 && runs_of(layout)->offset == 0;
}

static struct span span_of_runs(const struct layout *layout, uint64_t position, size_t *hint)
{
    const struct run *runs = runs_of(layout);
    size_t index = *hint;

    if (position >= runs[index].end)
        index++;
    if (position < run_start(runs, index) || position >= runs[index].end) {
        size_t high = layout->run_count - 1;
        for (index = 0; index < high;) {
            size_t middle = (index + high) / 2;
            if (position >= runs[middle].end)
                index = middle + 1;
            else
                high = middle;
        }
    }
    *hint = index;
    return (struct span){runs[index].offset + position - run_start(runs, index), runs[index].end - position,
                         1, 0};
}

static uint64_t turn_offset(const struct axis *axis, uint64_t turn)
{
    if (is_plain(axis))
        return turn * axis->step;
    turn += axis->phase;
    return turn / axis->block * axis->jump + (turn % axis->block - axis->phase) * axis->step;
}

/* The turns from `turn` on that are `step` apart. */
static uint64_t even_turns(const struct axis *axis, uint64_t turn)
{
    return smaller(axis->count - turn, axis->block - (turn + axis->phase) % axis->block);
}

static struct span span_of_axes(const struct layout *layout, uint64_t position)
{
    const struct axis *axes = axes_of(layout);
    const size_t last = layout->axis_count - 1;
    const struct axis *inner = &axes[last];
    uint64_t turns[MAX_DIMENSIONS];
    uint64_t offset = 0;

    for (size_t i = last; i > 0; i--) {
        turns[i] = position % axes[i].count;
        position /= axes[i].count;
        offset += turn_offset(&axes[i], turns[i]);
    }
    turns[0] = position;
    offset += turn_offset(axes, position);

    uint64_t length = even_turns(inner, turns[last]);
    if (inner->step != 1)
        return (struct span){offset, 1, length, inner->step};
    if (length == inner->count && last > 0)
        return (struct span){offset, length, even_turns(inner - 1, turns[last - 1]), inner[-1].step};
    if (length == inner->block)
        return (struct span){offset, length, (inner->count - turns[last]) / length, inner->jump};
    return (struct span){offset, length, 1, 0};
}

struct span layout_span(const struct layout *layout, uint64_t position, size_t *hint)
{
    return layout->axis_count > 0 ? span_of_axes(layout, position) : span_of_runs(layout, position, hint);
}

/* Its offsets must rise, and none may overflow. */
static bool axis_is_sound(const struct axis *axis, uint64_t limit)
{
    if (axis->count - 1 >= limit || axis->step == 0 || axis->phase >= axis->block ||
        saturating_product(axis->block, axis->step) > INT64_MAX)
        return false;
    return is_plain(axis) ||
           (axis->jump >= axis->block * axis->step &&
            saturating_product((axis->count - 1 + axis->phase) / axis->block + 1, axis->jump) <= INT64_MAX);
}

static bool axes_are_sound(const struct layout *layout, uint64_t limit)
{
    uint64_t elements = 1;
    uint64_t last = 0;

    for (const struct axis *axis = axes_of(layout); axis < axes_of(layout) + layout->axis_count; axis++) {
        if (!axis_is_sound(axis, limit) || (last += turn_offset(axis, axis->count - 1)) >= limit)
            return false;
        elements = saturating_product(elements, axis->count);
    }
    return elements == layout->elements && elements <= limit;
}

static bool runs_are_sound(const struct layout *layout, uint64_t limit)
{
    const struct run *runs = runs_of(layout);

    for (size_t i = 0; i < layout->run_count; i++)
        if (runs[i].end <= run_start(runs, i) || runs[i].offset >= limit ||
            runs[i].end - run_start(runs, i) > limit - runs[i].offset)
            return false;
    return runs[layout->run_count - 1].end == layout->elements;
}

bool layout_is_sound(const struct layout *layout, uint64_t bytes, uint64_t limit)
{
    if (bytes < sizeof *layout || layout->axis_count > MAX_DIMENSIONS || layout->run_count > bytes ||
        (layout->axis_count == 0) == (layout->run_count == 0) || layout_bytes(layout) != bytes)
        return false;
    return (layout->axis_count > 0 ? axes_are_sound : runs_are_sound)(layout, limit);
}
