#include "selection.h"

#include "story.h"

enum { MAX_POINTS = 400 };

/*
 * At 32 dimensions serial HDF5 crashes in H5S_select_iterate, which it needs for points and for shapes that
 * differ. With no reference for those, write/layouts.c tests them against known values.
 */
static bool reference_can_iterate(int dimensions)
{
    return dimensions < H5S_MAX_RANK;
}

struct region region_whole(const struct dataset *dataset)
{
    struct region region = {0};

    memcpy(region.length, dataset->extent, sizeof region.length);
    return region;
}

struct region region_draw(struct dice *dice, int dimensions, const struct region *within)
{
    struct region region = *within;

    for (int d = 0; d < dimensions; d++) {
        if (within->length[d] == 0 || dice_one_in(dice, 3))
            continue;
        region.length[d] = dice_between(dice, 1, within->length[d]);
        region.start[d] += dice_below(dice, within->length[d] - region.length[d] + 1);
    }
    return region;
}

struct region region_of_chunks(const struct dataset *dataset, const struct region *region)
{
    struct region wider = {0};

    for (int d = 0; d < dataset->dimensions; d++) {
        hsize_t chunk = dataset->chunk[d],
                end = (region->start[d] + region->length[d] + chunk - 1) / chunk * chunk;

        wider.start[d] = region->start[d] / chunk * chunk;
        wider.length[d] = (end < dataset->extent[d] ? end : dataset->extent[d]) - wider.start[d];
    }
    return wider;
}

struct region region_part(const struct region *region, int dimension, int index, int parts)
{
    struct region part = *region;
    hsize_t length = region->length[dimension], first = length * index / parts;

    part.start[dimension] += first;
    part.length[dimension] = length * (index + 1) / parts - first;
    return part;
}

struct slab slab_of(int dimensions, const struct region *region)
{
    struct slab slab = {0};

    for (int d = 0; d < dimensions; d++) {
        slab.start[d] = region->start[d];
        slab.count[d] = region->length[d];
        slab.stride[d] = slab.block[d] = 1;
    }
    return slab;
}

static struct slab draw_slab(struct dice *dice, int dimensions, const struct region *within)
{
    struct region region = region_draw(dice, dimensions, within);
    struct slab slab = slab_of(dimensions, &region);
    bool strided = dice_one_in(dice, 2);

    for (int d = 0; d < dimensions; d++) {
        hsize_t length = region.length[d];

        if (strided && dice_one_in(dice, 2)) {
            slab.block[d] = dice_between(dice, 1, length < 5 ? length : 5);
            slab.stride[d] = slab.block[d] + dice_below(dice, dice_one_in(dice, 4) ? length : 4);
            slab.count[d] = (length - slab.block[d]) / slab.stride[d] + 1;
        } else if (dice_one_in(dice, 2)) {
            slab.block[d] = length;
            slab.count[d] = 1;
        }
    }
    return slab;
}

static void apply_slab(hid_t space, H5S_seloper_t operation, const struct slab *slab)
{
    int dimensions = MUST(H5Sget_simple_extent_ndims(space));

    story_tell("      hyperslab, operation %d", operation);
    story_tell_sizes("  start", dimensions, slab->start);
    story_tell_sizes("  stride", dimensions, slab->stride);
    story_tell_sizes("  count", dimensions, slab->count);
    story_tell_sizes("  block", dimensions, slab->block);
    MUST(H5Sselect_hyperslab(space, operation, slab->start, slab->stride, slab->count, slab->block));
}

static hid_t space_of(const struct dataset *dataset)
{
    return MUST(H5Screate_simple(dataset->dimensions, dataset->extent, dataset->maximum));
}

hid_t selection_of_slab(const struct dataset *dataset, const struct slab *slab)
{
    hid_t space = space_of(dataset);

    apply_slab(space, H5S_SELECT_SET, slab);
    return space;
}

struct box box_of(const struct dataset *dataset, struct region region)
{
    const struct slab slab = slab_of(dataset->dimensions, &region);

    return (struct box){region, product(dataset->dimensions, region.length),
                        selection_of_slab(dataset, &slab),
                        MUST(H5Screate_simple(dataset->dimensions, region.length, NULL))};
}

void box_release(const struct box *box)
{
    H5Sclose(box->memory_space);
    H5Sclose(box->file_space);
}

/* The numbers below `limit` in random order. */
static hsize_t *draw_permutation(struct dice *dice, hsize_t limit)
{
    hsize_t *numbers = allocate(limit * sizeof *numbers);

    for (hsize_t i = 0; i < limit; i++) {
        hsize_t j = dice_below(dice, i + 1);

        numbers[i] = numbers[j];
        numbers[j] = i;
    }
    return numbers;
}

static void select_points(struct dice *dice, hid_t space, const struct region *within, hsize_t count,
                          bool repeats)
{
    int dimensions = MUST(H5Sget_simple_extent_ndims(space));
    hsize_t elements = product(dimensions, within->length), *order = draw_permutation(dice, elements);
    hsize_t *points = allocate(count * dimensions * sizeof *points);

    story_tell("      %llu points, repeats %d", (unsigned long long)count, repeats);
    for (hsize_t i = 0; i < count; i++) {
        hsize_t index = order[repeats ? dice_below(dice, count) : i];

        for (int d = dimensions; d-- > 0; index /= within->length[d])
            points[i * dimensions + d] = within->start[d] + index % within->length[d];
    }
    MUST(H5Sselect_elements(space, H5S_SELECT_SET, count, points));
    free(points);
    free(order);
}

/* Moves `region` within the extent, and gives the selection offset that moves it back. */
static void draw_offset(struct dice *dice, int dimensions, const hsize_t *extent, struct region *region,
                        hssize_t *offset)
{
    for (int d = 0; d < dimensions; d++) {
        hsize_t start = dice_below(dice, extent[d] - region->length[d] + 1);

        offset[d] = (hssize_t)(region->start[d] - start);
        region->start[d] = start;
    }
    story_tell_sizes("offset", dimensions, (const hsize_t *)offset);
}

/*
 * HDF5 keeps a combination of hyperslabs both as blocks and, if it seems regular, as one hyperslab. It gets
 * the second wrong for some that overlap, and then cannot write the selection itself.
 */
static bool contradicts_itself(hid_t space)
{
    int dimensions = MUST(H5Sget_simple_extent_ndims(space));
    struct slab slab;

    if (H5Sget_select_type(space) != H5S_SEL_HYPERSLABS || H5Sis_regular_hyperslab(space) <= 0)
        return false;
    MUST(H5Sget_regular_hyperslab(space, slab.start, slab.stride, slab.count, slab.block));
    for (int d = 0; d < dimensions; d++)
        if (slab.count[d] > 1 && slab.block[d] > slab.stride[d])
            return true;
    return product(dimensions, slab.count) * product(dimensions, slab.block) !=
           (hsize_t)H5Sget_select_npoints(space);
}

hid_t selection_draw(struct dice *dice, const struct dataset *dataset, const struct region *within)
{
    const H5S_seloper_t operations[] = {H5S_SELECT_OR, H5S_SELECT_OR, H5S_SELECT_XOR, H5S_SELECT_NOTB};
    int dimensions = dataset->dimensions;
    hid_t space = space_of(dataset);
    hsize_t elements = product(dimensions, within->length);
    uint64_t kind = dice_below(dice, 10);

    if (elements == 0 || kind == 0) {
        MUST(H5Sselect_none(space));
        return space;
    }
    if (kind == 1 && elements == product(dimensions, dataset->extent))
        return space;

    struct region region = *within;
    hssize_t offset[H5S_MAX_RANK] = {0};
    if (dice_one_in(dice, 5)) {
        region = region_draw(dice, dimensions, within);
        elements = product(dimensions, region.length);
        draw_offset(dice, dimensions, dataset->extent, &region, offset);
    }
    if (kind < 4 && reference_can_iterate(dimensions)) {
        hsize_t most = elements < MAX_POINTS ? elements : MAX_POINTS;

        select_points(dice, space, &region, dice_one_in(dice, 4) ? most : dice_between(dice, 1, most),
                      dice_one_in(dice, 5));
    } else {
        uint64_t slabs = kind < 7 ? dice_between(dice, 2, 4) : 1;

        for (uint64_t i = 0; i < slabs; i++) {
            struct slab slab = draw_slab(dice, dimensions, &region);

            apply_slab(space, i == 0 ? H5S_SELECT_SET : PICK(dice, operations), &slab);
            if (contradicts_itself(space))
                apply_slab(space, H5S_SELECT_SET, &slab);
        }
    }
    MUST(H5Soffset_simple(space, offset));
    return space;
}

/* A slab of these counts inside a larger array, as a program with ghost cells has. */
static hid_t draw_embedded(struct dice *dice, int dimensions, const hsize_t *counts, bool may_offset)
{
    struct region region = {0};
    hsize_t extent[H5S_MAX_RANK], strides[H5S_MAX_RANK];
    hssize_t offset[H5S_MAX_RANK] = {0};

    for (int d = 0; d < dimensions; d++) {
        bool roomy = dice_below(dice, dimensions) < 2;

        strides[d] = roomy && dice_one_in(dice, 3) ? dice_between(dice, 2, 3) : 1;
        region.start[d] = roomy ? dice_below(dice, 3) : 0;
        region.length[d] = (counts[d] - 1) * strides[d] + 1;
        extent[d] = region.start[d] + region.length[d] + (roomy ? dice_below(dice, 2) : 0);
    }
    story_tell_sizes("memory", dimensions, extent);

    /* HDF5 applies the offset of a memory selection twice in one dimension. */
    if (may_offset && dimensions > 1 && dice_one_in(dice, 3))
        draw_offset(dice, dimensions, extent, &region, offset);

    hid_t space = MUST(H5Screate_simple(dimensions, extent, NULL));
    struct slab slab = slab_of(dimensions, &region);
    memcpy(slab.stride, strides, dimensions * sizeof *strides);
    memcpy(slab.count, counts, dimensions * sizeof *counts);
    apply_slab(space, H5S_SELECT_SET, &slab);
    MUST(H5Soffset_simple(space, offset));
    return space;
}

static hid_t draw_reshaped(struct dice *dice, hsize_t elements, hid_t file_space)
{
    int dimensions = (int)dice_between(dice, 1, 3);
    hsize_t counts[3];

    for (int d = 1; d < dimensions; d++) {
        counts[d] = dice_between(dice, 1, 12);
        while (elements % counts[d] != 0)
            counts[d]--;
        elements /= counts[d];
    }
    counts[0] = elements;

    /*
     * HDF5 drops the offsets of extra dimensions when memory and file have the same shape but for those, and
     * applies an offset twice in whole chunks when all of the file is selected.
     */
    return draw_embedded(dice, dimensions, counts,
                         dimensions == H5Sget_simple_extent_ndims(file_space) &&
                             H5Sget_select_type(file_space) != H5S_SEL_ALL);
}

/* Rows of uneven length and position. */
static hid_t draw_ragged(struct dice *dice, hsize_t elements)
{
    const hsize_t extent[] = {4, elements + 2};
    hid_t space = MUST(H5Screate_simple(2, extent, NULL));

    story_tell("      memory is ragged");
    for (hsize_t row = 0, left = elements; left > 0; row++) {
        const hsize_t start[] = {row, dice_below(dice, 3)};
        const hsize_t count[] = {1, row == extent[0] - 1 ? left : dice_between(dice, 1, left)};

        MUST(H5Sselect_hyperslab(space, row == 0 ? H5S_SELECT_SET : H5S_SELECT_OR, start, NULL, count, NULL));
        left -= count[1];
    }
    return space;
}

hid_t selection_draw_memory(struct dice *dice, hid_t file_space)
{
    hsize_t elements = MUST(H5Sget_select_npoints(file_space));
    uint64_t kind = dice_below(dice, 10);

    if (!reference_can_iterate(H5Sget_simple_extent_ndims(file_space)))
        return MUST(H5Scopy(file_space));
    if (elements <= 1 && kind < 3)
        return MUST(H5Screate(elements == 1 ? H5S_SCALAR : H5S_NULL));
    if (kind == 0 || (elements == 0 && kind < 6))
        return MUST(H5Scopy(file_space));
    if (elements == 0 || kind < 3)
        return MUST(H5Screate_simple(1, &elements, NULL));
    if (kind == 3)
        return draw_ragged(dice, elements);
    /* HDF5 1.10.8 overruns a buffer on points that happen to have the file's shape, as a few can. */
    if (kind == 4 && elements >= 12 && elements <= MAX_POINTS) {
        const struct region region = {.length = {elements / 2 + 1, 3}};
        hid_t space = MUST(H5Screate_simple(2, region.length, NULL));

        select_points(dice, space, &region, elements, false);
        return space;
    }
    if (kind > 6 && H5Sget_select_type(file_space) == H5S_SEL_HYPERSLABS &&
        H5Sis_regular_hyperslab(file_space) > 0) {
        int dimensions = MUST(H5Sget_simple_extent_ndims(file_space));
        struct slab slab;

        MUST(H5Sget_regular_hyperslab(file_space, slab.start, slab.stride, slab.count, slab.block));
        for (int d = 0; d < dimensions; d++)
            slab.count[d] *= slab.block[d];
        return draw_embedded(dice, dimensions, slab.count, true);
    }
    return draw_reshaped(dice, elements, file_space);
}
