#include "transfer.h"

#include "story.h"
#include "types.h"

struct sharing sharing_draw(struct dice *dice, const struct dataset *dataset, int ranks, bool may_overlap)
{
    struct sharing sharing = {.region = region_whole(dataset), .ranks = ranks};
    bool compound = H5Tget_class(dataset->type) == H5T_COMPOUND;

    sharing.pattern = dice_below(dice, may_overlap ? SHARE_OVERLAPPING + 1 : SHARE_OVERLAPPING);
    if (sharing.pattern == SHARE_FIELDS && !compound)
        sharing.pattern = may_overlap ? SHARE_OVERLAPPING : SHARE_BLOCKS;
    if (dice_one_in(dice, 2))
        sharing.region = region_draw(dice, dataset->dimensions, &sharing.region);
    if (dice_one_in(dice, 3))
        sharing.region = region_of_chunks(dataset, &sharing.region);
    for (int tries = 0; tries == 0 || (tries < 8 && sharing.region.length[sharing.dimension] < 2); tries++)
        sharing.dimension = (int)dice_below(dice, dataset->dimensions);
    sharing.first_rank = (int)dice_below(dice, ranks);
    story_tell("   %s is shared in pattern %d", dataset->name, sharing.pattern);
    return sharing;
}

static int part_index(const struct sharing *sharing, int rank)
{
    return (rank + sharing->ranks - sharing->first_rank) % sharing->ranks;
}

struct region sharing_part(const struct sharing *sharing, int rank)
{
    return region_part(&sharing->region, sharing->dimension, part_index(sharing, rank), sharing->ranks);
}

static unsigned every_nth_field(hid_t compound, int first, int step)
{
    unsigned fields = 0;

    for (int field = first; field < H5Tget_nmembers(compound); field += step)
        fields |= 1u << field;
    return fields;
}

static hid_t draw_share(struct dice *dice, const struct dataset *dataset, const struct sharing *sharing,
                        int rank)
{
    int index = part_index(sharing, rank), d = sharing->dimension;
    const struct region nothing = {0}, part = sharing_part(sharing, rank);
    struct slab slab = slab_of(dataset->dimensions, &sharing->region);

    switch (sharing->pattern) {
    case SHARE_BLOCKS:
        slab = slab_of(dataset->dimensions, &part);
        break;
    case SHARE_INTERLEAVED:
        slab.start[d] += index;
        slab.stride[d] = sharing->ranks;
        slab.count[d] = (slab.count[d] + sharing->ranks - 1 - index) / sharing->ranks;
        break;
    case SHARE_FIELDS:
        if (index >= H5Tget_nmembers(dataset->type))
            return selection_draw(dice, dataset, &nothing);
        break;
    case SHARE_LONE_WRITER:
        return selection_draw(dice, dataset, index == 0 ? &sharing->region : &nothing);
    case SHARE_SCRAPS:
        return selection_draw(dice, dataset, &part);
    case SHARE_OVERLAPPING:
        return selection_draw(dice, dataset, &sharing->region);
    }
    return selection_of_slab(dataset, &slab);
}

static hid_t draw_memory_type(struct dice *dice, hid_t stored)
{
    unsigned fields = TYPES_ALL_FIELDS;

    if (dice_one_in(dice, 2))
        return MUST(H5Tcopy(stored));
    if (H5Tget_class(stored) == H5T_COMPOUND && !dice_one_in(dice, 3))
        fields = dice_between(dice, 1, every_nth_field(stored, 0, 1));
    story_tell("      converted, fields %#x", fields);
    return types_draw_relative(dice, stored, fields);
}

static bool has_offset(hid_t space)
{
    hsize_t low[H5S_MAX_RANK], high[H5S_MAX_RANK];
    struct slab slab;

    MUST(H5Sget_regular_hyperslab(space, slab.start, slab.stride, slab.count, slab.block));
    MUST(H5Sget_select_bounds(space, low, high));
    return memcmp(low, slab.start, H5Sget_simple_extent_ndims(space) * sizeof *low) != 0;
}

/* H5S_BLOCK and H5S_PLIST, where this HDF5 has them. */
static void use_newer_shorthands(struct transfer *transfer, bool block, bool in_list)
{
    hid_t space = transfer->file_space;
    bool regular = H5Sget_select_type(space) == H5S_SEL_HYPERSLABS && H5Sget_select_npoints(space) > 0 &&
                   H5Sis_regular_hyperslab(space) > 0;

    in_list = in_list && regular && !has_offset(space);
#if H5_VERSION_GE(1, 14, 0)
    if (block) {
        story_tell("      memory is H5S_BLOCK");
        H5Sclose(transfer->memory_space);
        transfer->memory_space = H5S_BLOCK;
    }
    if (in_list) {
        struct slab slab;

        story_tell("      file is H5S_PLIST");
        MUST(H5Sget_regular_hyperslab(space, slab.start, slab.stride, slab.count, slab.block));
        MUST(H5Pset_dataset_io_hyperslab_selection(transfer->list, H5Sget_simple_extent_ndims(space),
                                                   H5S_SELECT_SET, slab.start, slab.stride, slab.count,
                                                   slab.block));
        H5Sclose(space);
        transfer->file_space = H5S_PLIST;
    }
#else
    (void)block;
    (void)in_list;
#endif
}

/* Completes a transfer that has its file space, and gives the number of elements in its buffer. */
static size_t draw_memory_space(struct dice *dice, struct transfer *transfer, bool own_list)
{
    hsize_t selected = MUST(H5Sget_select_npoints(transfer->file_space));
    bool like_file = dice_one_in(dice, 8),
         block = !like_file && dice_one_in(dice, 10) &&
                 H5Sget_simple_extent_ndims(transfer->file_space) < H5S_MAX_RANK;

    transfer->list = MUST(H5Pcreate(H5P_DATASET_XFER));
    if (like_file)
        transfer->memory_space = H5S_ALL;
    else if (block)
        transfer->memory_space = MUST(H5Screate_simple(1, &selected, NULL));
    else
        transfer->memory_space = selection_draw_memory(dice, transfer->file_space);
    size_t elements =
        MUST(H5Sget_simple_extent_npoints(like_file ? transfer->file_space : transfer->memory_space));
    transfer->buffer_bytes = elements * H5Tget_size(transfer->memory_type);

    if (H5Sget_select_type(transfer->file_space) == H5S_SEL_ALL && dice_one_in(dice, 2)) {
        H5Sclose(transfer->file_space);
        transfer->file_space = H5S_ALL;
    } else {
        use_newer_shorthands(transfer, block, own_list && dice_one_in(dice, 6));
    }
    return elements;
}

struct transfer transfer_draw_write(struct dice *dice, const struct dataset *dataset,
                                    const struct sharing *sharing, int rank, bool own_list)
{
    static const char *const transforms[] = {"x+1", "x/2-3", "(x/4)*3", "x/3+x/5", "7"};
    H5T_class_t class = H5Tget_class(dataset->type);
    bool transformed = own_list && (class == H5T_INTEGER || class == H5T_FLOAT) && dice_one_in(dice, 8);
    unsigned fields = 0;

    story_tell("    rank %d writes", rank);
    struct transfer transfer = {.file_space = draw_share(dice, dataset, sharing, rank)};
    if (sharing->pattern == SHARE_FIELDS)
        fields = every_nth_field(dataset->type, part_index(sharing, rank), sharing->ranks);
    if (fields)
        transfer.memory_type = types_draw_relative(dice, dataset->type, fields);
    else
        transfer.memory_type =
            transformed ? types_draw_native_number(dice) : draw_memory_type(dice, dataset->type);

    transfer.buffer =
        types_draw_values(dice, transfer.memory_type, draw_memory_space(dice, &transfer, own_list));
    if (transformed) {
        const char *transform = PICK(dice, transforms);

        story_tell("      transform %s", transform);
        MUST(H5Pset_data_transform(transfer.list, transform));
    }
    return transfer;
}

/* A rank that reads nothing takes another path through HDF5's collective read, so that is common. */
static hid_t draw_read_selection(struct dice *dice, const struct dataset *dataset,
                                 const struct region *within)
{
    struct slab slab = slab_of(dataset->dimensions, within);

    if (dice_one_in(dice, 6))
        return selection_draw(dice, dataset, &(struct region){0});
    return dice_one_in(dice, 2) ? selection_of_slab(dataset, &slab) : selection_draw(dice, dataset, within);
}

struct transfer transfer_draw_read(struct dice *dice, const struct dataset *dataset,
                                   const struct region *within)
{
    struct transfer transfer = {.file_space = draw_read_selection(dice, dataset, within)};

    /* HDF5 converts the zeros of allocated chunks, to spaces perhaps, but not those that it makes up. */
    bool as_stored = dataset->never_filled || H5Tdetect_class(dataset->type, H5T_STRING) > 0;
    hid_t type = as_stored ? MUST(H5Tcopy(dataset->type)) : draw_memory_type(dice, dataset->type);
    transfer.memory_type = types_packed(type);
    H5Tclose(type);

    draw_memory_space(dice, &transfer, true);
    transfer.buffer = allocate(transfer.buffer_bytes);
    if (!dataset->never_filled)
        memset(transfer.buffer, 0xa5, transfer.buffer_bytes);
    return transfer;
}

void transfer_release(struct transfer *transfer)
{
    const hid_t spaces[] = {transfer->memory_space, transfer->file_space};

    for (size_t i = 0; i < COUNT_OF(spaces); i++)
        if (H5Iget_type(spaces[i]) == H5I_DATASPACE)
            H5Sclose(spaces[i]);
    H5Tclose(transfer->memory_type);
    H5Pclose(transfer->list);
    explicit_bzero(transfer->buffer, transfer->buffer_bytes);
    free(transfer->buffer);
}
