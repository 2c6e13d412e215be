#include "crowd.h"

#include "metadata.h"
#include "story.h"

enum {
    WIDTH = 24,
    /* More links than a group's header holds in the newer formats. */
    GROUP_MEMBERS = 12,
    /* A small crowd stays far below the default dirty threshold, 256 KiB, at under 4 KiB a member. */
    SMALL_MEMBERS = 16,
    /* A large one takes as long as some fifty other sequences. */
    LARGE_ODDS = 250,
    LARGE_LEAST_MEMBERS = 100,
    LARGE_MOST_RANKS = 4,
};

struct name {
    char text[48];
};

static struct name name_of(const struct crowd *crowd, unsigned index)
{
    struct name name;

    snprintf(name.text, sizeof name.text, "/crowd/%u/%s%u", index / GROUP_MEMBERS,
             crowd->members[index].filtered ? "filtered" : "plain", index);
    return name;
}

static int value_at(unsigned index, hsize_t record, hsize_t column)
{
    return (int)(index * 1000 + record * 50 + column / (1 + (index + record) % 7) + 1);
}

void crowd_draw(struct crowd *crowd, struct dice *dice, int ranks)
{
    crowd->is_large = dice_one_in(dice, LARGE_ODDS) && ranks <= LARGE_MOST_RANKS;
    if (crowd->is_large)
        crowd->most = dice_between(dice, LARGE_LEAST_MEMBERS, MAX_MEMBERS);
    else if (dice_one_in(dice, 5))
        crowd->most = dice_between(dice, 2, SMALL_MEMBERS);
    crowd->keeps_handles = dice_one_in(dice, 2);
    story_tell("a crowd of up to %u, keeps handles %d", crowd->most, crowd->keeps_handles);
    crowd->opening = opening_draw(dice);
}

static void set_attribute(hid_t object, const char *path, const char *name, unsigned value)
{
    hid_t scalar = MUST(H5Screate(H5S_SCALAR)), owner = MUST(H5Oopen(object, path, H5P_DEFAULT));
    hid_t attribute = MUST(H5Aexists(owner, name))
                          ? MUST(H5Aopen(owner, name, H5P_DEFAULT))
                          : MUST(H5Acreate2(owner, name, H5T_NATIVE_UINT, scalar, H5P_DEFAULT, H5P_DEFAULT));

    MUST(H5Awrite(attribute, H5T_NATIVE_UINT, &value));
    MUST(H5Aclose(attribute));
    MUST(H5Oclose(owner));
    H5Sclose(scalar);
}

/* A plain member is contiguous, with one record: HDF5's own write of chunks makes the caches differ. */
static void create_member(struct sequence *sequence, unsigned index, const hsize_t *chunk)
{
    struct member *member = &sequence->crowd.members[index];
    const hsize_t extent[] = {!member->filtered, WIDTH}, maximum[] = {H5S_UNLIMITED, WIDTH};
    hid_t space = MUST(H5Screate_simple(2, extent, member->filtered ? maximum : NULL));
    hid_t links = MUST(H5Pcreate(H5P_LINK_CREATE)), creation = MUST(H5Pcreate(H5P_DATASET_CREATE));
    struct name name = name_of(&sequence->crowd, index);

    MUST(H5Pset_create_intermediate_group(links, true));
    if (member->filtered) {
        MUST(H5Pset_chunk(creation, 2, chunk));
        MUST(H5Pset_deflate(creation, 1));
    }
    member->handle =
        MUST(H5Dcreate2(sequence->file, name.text, H5T_NATIVE_INT, space, links, creation, H5P_DEFAULT));

    char *slash = strrchr(name.text, '/');
    *slash = '\0';
    set_attribute(sequence->file, name.text, slash + 1, index);
    H5Pclose(creation);
    H5Pclose(links);
    H5Sclose(space);
}

static void close_member(struct member *member)
{
    if (member->handle)
        MUST(H5Dclose(member->handle));
    member->handle = 0;
}

/* Each rank writes some columns of the member's last record. */
static void write_record(struct sequence *sequence, unsigned index)
{
    struct crowd *crowd = &sequence->crowd;
    struct member *member = &crowd->members[index];
    const int ranks = sequence->serial ? 1 : sequence->ranks;
    const hsize_t start[] = {member->records - 1, sequence->rank * WIDTH / ranks};
    const hsize_t count[] = {1, (sequence->rank + 1) * WIDTH / ranks - start[1]};
    int values[WIDTH];

    if (!member->handle)
        member->handle = opening_open(crowd->opening, sequence->file, name_of(crowd, index).text);
    if (member->filtered)
        MUST(H5Dset_extent(member->handle, (hsize_t[]){member->records, WIDTH}));
    for (hsize_t i = 0; i < count[1]; i++)
        values[i] = value_at(index, start[0], start[1] + i);

    hid_t file_space = MUST(H5Dget_space(member->handle)), list = collective_transfer();
    hid_t memory_space = MUST(H5Screate_simple(2, count, NULL));
    MUST(H5Sselect_hyperslab(file_space, H5S_SELECT_SET, start, NULL, count, NULL));
    MUST(H5Dwrite(member->handle, H5T_NATIVE_INT, memory_space, file_space,
                  sequence->serial ? H5P_DEFAULT : list, values));
    sequence->routed.writes +=
        is_parallel(sequence) &&
        (member->filtered || (*sequence->pipeline && sizeof values >= sequence->compress_min_bytes));
    H5Sclose(memory_space);
    H5Sclose(file_space);
    H5Pclose(list);

    set_attribute(member->handle, ".", "records", member->records);
    if (!crowd->keeps_handles)
        close_member(member);
}

static void append(struct sequence *sequence, unsigned index)
{
    struct member *member = &sequence->crowd.members[index];

    if (member->deleted || (!member->filtered && member->records > 0))
        return;
    member->records++;
    story_tell("    record %u of %s", member->records, name_of(&sequence->crowd, index).text);
    story_go_on();
    if (!is_reference(sequence) && takes_part(sequence))
        write_record(sequence, index);
    metadata_note_cache(sequence);
}

static void add_member(struct sequence *sequence)
{
    static const hsize_t chunks[][2] = {{1, WIDTH}, {1, WIDTH}, {1, WIDTH / 2}, {2, WIDTH / 3}, {4, WIDTH}};
    const hsize_t *chunk = PICK(&sequence->dice, chunks);
    unsigned index = sequence->crowd.count++;

    sequence->crowd.members[index].filtered = !dice_one_in(&sequence->dice, 6);
    if (!is_reference(sequence) && takes_part(sequence))
        create_member(sequence, index, chunk);
    append(sequence, index);
}

static void delete_member(struct sequence *sequence, unsigned index)
{
    struct member *member = &sequence->crowd.members[index];
    const struct name name = name_of(&sequence->crowd, index);

    story_tell("    delete %s", name.text);
    close_member(member);
    if (!is_reference(sequence) && takes_part(sequence) && !member->deleted)
        MUST(H5Ldelete(sequence->file, name.text, H5P_DEFAULT));
    member->deleted = true;
}

void crowd_step(struct sequence *sequence)
{
    struct crowd *crowd = &sequence->crowd;
    struct dice *dice = &sequence->dice;
    unsigned room = crowd->most - crowd->count;

    if (is_left_to_hdf5(sequence) || crowd->most == 0)
        return;
    story_tell("the crowd");
    for (uint64_t left = dice_between(dice, (room + 1) / 2, room); left > 0; left--)
        add_member(sequence);
    for (unsigned i = dice_one_in(dice, 2) ? 0 : dice_below(dice, crowd->count); i < crowd->count; i++)
        append(sequence, i);
    if (dice_one_in(dice, 4))
        delete_member(sequence, dice_below(dice, crowd->count));
}

void crowd_close(struct crowd *crowd)
{
    for (unsigned i = 0; i < crowd->count; i++)
        close_member(&crowd->members[i]);
}

static bool has_attribute(hid_t file, const char *path, const char *name, unsigned expected)
{
    hid_t attribute = MUST(H5Aopen_by_name(file, path, name, H5P_DEFAULT, H5P_DEFAULT));
    unsigned value = 0;

    MUST(H5Aread(attribute, H5T_NATIVE_UINT, &value));
    MUST(H5Aclose(attribute));
    return value == expected;
}

static bool has_records(hid_t file, const char *path, unsigned index, hsize_t records)
{
    hid_t handle = MUST(H5Dopen2(file, path, H5P_DEFAULT)), space = MUST(H5Dget_space(handle));
    int *values = allocate(records * WIDTH * sizeof *values);
    bool good = (hsize_t)H5Sget_simple_extent_npoints(space) == records * WIDTH &&
                H5Dread(handle, H5T_NATIVE_INT, H5S_ALL, H5S_ALL, H5P_DEFAULT, values) >= 0;

    for (hsize_t i = 0; good && i < records * WIDTH; i++)
        good = values[i] == value_at(index, i / WIDTH, i % WIDTH);
    free(values);
    H5Sclose(space);
    MUST(H5Dclose(handle));
    return good;
}

void crowd_compare(const struct crowd *crowd, hid_t file)
{
    for (unsigned i = 0; i < crowd->count; i++) {
        const struct member *member = &crowd->members[i];
        struct name name = name_of(crowd, i), group = name;
        char *slash = strrchr(group.text, '/');

        *slash = '\0';
        if (MUST(H5Lexists(file, name.text, H5P_DEFAULT)) == member->deleted)
            story_fail("%s is %s", name.text, member->deleted ? "not deleted" : "missing");
        else if (!member->deleted && !has_records(file, name.text, i, member->records))
            story_fail("%s has wrong records", name.text);
        else if (!has_attribute(file, group.text, slash + 1, i) ||
                 (!member->deleted && !has_attribute(file, name.text, "records", member->records)))
            story_fail("%s has a wrong attribute", name.text);
    }
}
