#include "types.h"

enum { MAX_FIELDS = 5, ENUM_MEMBERS = 5 };

static hid_t in_either_order(struct dice *dice, hid_t native)
{
    hid_t type = MUST(H5Tcopy(native));

    if (dice_one_in(dice, 3))
        MUST(H5Tset_order(type, H5T_ORDER_BE));
    return type;
}

static hid_t pick_integer(struct dice *dice)
{
    const hid_t integers[] = {H5T_NATIVE_SCHAR, H5T_NATIVE_UCHAR, H5T_NATIVE_SHORT, H5T_NATIVE_USHORT,
                              H5T_NATIVE_INT,   H5T_NATIVE_UINT,  H5T_NATIVE_LONG,  H5T_NATIVE_ULONG};

    return PICK(dice, integers);
}

static hid_t pick_number(struct dice *dice)
{
    const hid_t numbers[] = {H5T_NATIVE_FLOAT, H5T_NATIVE_DOUBLE, pick_integer(dice), pick_integer(dice)};

    return PICK(dice, numbers);
}

hid_t types_draw_integer(struct dice *dice)
{
    return in_either_order(dice, pick_integer(dice));
}

hid_t types_draw_number(struct dice *dice)
{
    return in_either_order(dice, pick_number(dice));
}

hid_t types_draw_native_number(struct dice *dice)
{
    return MUST(H5Tcopy(pick_number(dice)));
}

static hid_t draw_string(struct dice *dice)
{
    const H5T_str_t paddings[] = {H5T_STR_NULLTERM, H5T_STR_NULLPAD, H5T_STR_SPACEPAD};
    hid_t type = MUST(H5Tcopy(H5T_C_S1));

    MUST(H5Tset_size(type, dice_between(dice, 1, 13)));
    MUST(H5Tset_strpad(type, PICK(dice, paddings)));
    return type;
}

/*
 * All have the same names, so that any two convert. The values are multiples of the type's size, and in the
 * order of the names: for other orders, what HDF5 1.14 converts them to depends on its earlier conversions.
 */
static hid_t draw_enum(struct dice *dice)
{
    hid_t type = MUST(H5Tenum_create(pick_integer(dice)));

    for (uint64_t i = 0; i < ENUM_MEMBERS; i++) {
        const char name[] = {(char)('a' + i), '\0'};
        long long value = (long long)i * (long long)H5Tget_size(type);
        hid_t base = MUST(H5Tget_super(type));

        MUST(H5Tconvert(H5T_NATIVE_LLONG, base, 1, &value, NULL, H5P_DEFAULT));
        MUST(H5Tenum_insert(type, name, &value));
        H5Tclose(base);
    }
    return type;
}

static hid_t draw_array(struct dice *dice, unsigned dimensions, const hsize_t *shape)
{
    hid_t element = types_draw_number(dice), type = MUST(H5Tarray_create2(element, dimensions, shape));

    H5Tclose(element);
    return type;
}

/* Takes over the member types. Field i is named after names[i]. */
static hid_t draw_layout(struct dice *dice, unsigned count, const hid_t *members, const unsigned *names)
{
    bool padded = dice_one_in(dice, 3);
    size_t offsets[MAX_FIELDS + 1], end = 0;

    for (unsigned i = 0; i < count; i++) {
        offsets[i] = end + (padded ? dice_below(dice, 4) : 0);
        end = offsets[i] + H5Tget_size(members[i]);
    }
    hid_t type = MUST(H5Tcreate(H5T_COMPOUND, end + (padded ? dice_below(dice, 4) : 0)));
    for (unsigned i = 0; i < count; i++) {
        const char name[] = {(char)('a' + names[i]), '\0'};

        MUST(H5Tinsert(type, name, offsets[i], members[i]));
        H5Tclose(members[i]);
    }
    return type;
}

static hid_t draw_type(struct dice *dice, unsigned depth)
{
    const hsize_t shape[] = {dice_between(dice, 1, 3), dice_between(dice, 1, 2)};
    uint64_t kind = dice_below(dice, depth == 0 ? 12 : depth == 1 ? 10 : 9);

    if (kind < 6)
        return types_draw_number(dice);
    if (kind == 6)
        return draw_string(dice);
    if (kind == 7)
        return draw_enum(dice);
    if (kind == 8)
        return draw_array(dice, dice_between(dice, 1, 2), shape);

    const unsigned names[MAX_FIELDS] = {0, 1, 2, 3, 4}, count = dice_between(dice, 2, depth ? 3 : MAX_FIELDS);
    hid_t members[MAX_FIELDS];
    for (unsigned i = 0; i < count; i++)
        members[i] = draw_type(dice, depth + 1);
    return draw_layout(dice, count, members, names);
}

hid_t types_draw(struct dice *dice)
{
    return draw_type(dice, 0);
}

static hid_t draw_relative_compound(struct dice *dice, hid_t stored, unsigned fields)
{
    unsigned stored_count = MUST(H5Tget_nmembers(stored)), count = 0, names[MAX_FIELDS];
    unsigned rotation = dice_one_in(dice, 2) ? 0 : dice_below(dice, stored_count);
    bool same_members = dice_one_in(dice, 2);
    hid_t members[MAX_FIELDS];

    for (unsigned i = 0; i < stored_count; i++) {
        unsigned field = (i + rotation) % stored_count;
        if (!(fields >> field & 1))
            continue;
        const char name[] = {(char)('a' + field), '\0'};
        hid_t member = MUST(H5Tget_member_type(stored, MUST(H5Tget_member_index(stored, name))));
        unsigned inner_fields = dice_one_in(dice, 3) ? dice_between(dice, 1, 3) : TYPES_ALL_FIELDS;

        names[count] = field;
        members[count++] =
            same_members ? MUST(H5Tcopy(member)) : types_draw_relative(dice, member, inner_fields);
        H5Tclose(member);
    }
    hid_t type = draw_layout(dice, count, members, names);

    /* HDF5 takes a type of the stored size for a complete one, and loses the other fields of whole chunks. */
    if (H5Tget_size(type) == H5Tget_size(stored) && !(same_members && count == stored_count))
        MUST(H5Tset_size(type, H5Tget_size(type) + 1));
    return type;
}

hid_t types_draw_relative(struct dice *dice, hid_t stored, unsigned fields)
{
    hsize_t shape[2];

    switch (H5Tget_class(stored)) {
    case H5T_STRING:
        return draw_string(dice);
    case H5T_ENUM:
        return draw_enum(dice);
    case H5T_ARRAY:
        return draw_array(dice, MUST(H5Tget_array_dims2(stored, shape)), shape);
    case H5T_COMPOUND:
        return draw_relative_compound(dice, stored, fields);
    default:
        return types_draw_number(dice);
    }
}

hid_t types_packed(hid_t type)
{
    hid_t packed = MUST(H5Tcopy(type));

    if (H5Tget_class(packed) == H5T_COMPOUND)
        MUST(H5Tpack(packed));
    return packed;
}

/* Signed numbers of at most `bits` bits. */
static long long *draw_numbers(struct dice *dice, size_t count, unsigned bits)
{
    enum { NOISY, SMOOTH, SPARSE, CONSTANT, TEXTURES } texture = dice_below(dice, TEXTURES);
    long long *numbers = allocate(count * sizeof *numbers), level = (long long)dice_below(dice, 100);

    for (size_t i = 0; i < count; i++) {
        long long noise = (long long)dice_next(dice) >> (64 - bits);

        if (texture == SMOOTH)
            level += noise % 3;
        numbers[i] = texture == NOISY || (texture == SPARSE && noise % 9 == 0) ? noise : level;
    }
    return numbers;
}

static void fill_numbers(struct dice *dice, hid_t type, unsigned char *first, size_t count, size_t stride)
{
    bool is_enum = H5Tget_class(type) == H5T_ENUM;
    hid_t base = MUST(is_enum ? H5Tget_super(type) : H5Tcopy(type));
    size_t bytes = H5Tget_size(base), bits = H5Tget_precision(base);

    /* A float beyond 2^30 is left out: C does not define what the largest become in an integer. */
    long long *numbers = draw_numbers(dice, count, H5Tget_class(base) == H5T_FLOAT ? 30 : bits);
    for (size_t i = 0; is_enum && i < count; i++)
        numbers[i] = (long long)((unsigned long long)numbers[i] % ENUM_MEMBERS * bytes);
    MUST(H5Tconvert(H5T_NATIVE_LLONG, base, count, numbers, NULL, H5P_DEFAULT));
    for (size_t i = 0; i < count; i++)
        memcpy(first + i * stride, (char *)numbers + i * bytes, bytes);
    free(numbers);
    H5Tclose(base);
}

static void fill(struct dice *dice, hid_t type, unsigned char *first, size_t count, size_t stride)
{
    H5T_class_t class = H5Tget_class(type);
    size_t bytes = H5Tget_size(type);

    if (class == H5T_COMPOUND) {
        for (int i = 0; i < H5Tget_nmembers(type); i++) {
            hid_t member = MUST(H5Tget_member_type(type, i));

            fill(dice, member, first + H5Tget_member_offset(type, i), count, stride);
            H5Tclose(member);
        }
    } else if (class == H5T_ARRAY) {
        hid_t element = MUST(H5Tget_super(type));

        for (size_t offset = 0; offset < bytes; offset += H5Tget_size(element))
            fill(dice, element, first + offset, count, stride);
        H5Tclose(element);
    } else if (class == H5T_STRING) {
        for (size_t i = 0; i < count; i++)
            for (size_t j = 0, length = dice_below(dice, bytes + 1); j < bytes; j++)
                first[i * stride + j] = j < length ? 'a' + dice_below(dice, 26) : '\0';
    } else {
        fill_numbers(dice, type, first, count, stride);
    }
}

unsigned char *types_draw_values(struct dice *dice, hid_t type, size_t count)
{
    size_t bytes = H5Tget_size(type);
    unsigned char *values = allocate(count * bytes);

    if (count > 0)
        fill(dice, type, values, count, bytes);
    return values;
}
