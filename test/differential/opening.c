#include "opening.h"

#include "bypass.h"
#include "story.h"

enum opening opening_draw(struct dice *dice)
{
    enum opening opening = dice_one_in(dice, 2) ? BY_NAME : dice_below(dice, OPENINGS);

    story_tell("      opening %d", opening);
    return opening;
}

static hid_t open_by_address(hid_t file, const char *name)
{
    H5L_info_t link;

    MUST(H5Lget_info(file, name, &link, H5P_DEFAULT));
#if H5_VERSION_GE(1, 12, 0)
    return MUST(H5Oopen_by_token(file, link.u.token));
#else
    return MUST(H5Oopen_by_addr(file, link.u.address));
#endif
}

static hid_t open_by_reference(hid_t file, const char *name)
{
    hobj_ref_t reference;

    MUST(H5Rcreate(&reference, file, name, H5R_OBJECT, H5I_INVALID_HID));
    return MUST(H5Rdereference2(file, H5P_DEFAULT, H5R_OBJECT, &reference));
}

static hid_t open_by_newer_reference(hid_t file, const char *name)
{
#if H5_VERSION_GE(1, 12, 0)
    H5R_ref_t reference;

    MUST(H5Rcreate_object(file, name, H5P_DEFAULT, &reference));
    hid_t handle = MUST(H5Ropen_object(&reference, H5P_DEFAULT, H5P_DEFAULT));
    MUST(H5Rdestroy(&reference));
    return handle;
#else
    return open_by_reference(file, name);
#endif
}

hid_t opening_open(enum opening opening, hid_t file, const char *name)
{
    switch (opening) {
    case AS_OBJECT:
        return MUST(REACH(H5Oopen)(file, name, H5P_DEFAULT));
    case BY_ADDRESS:
        return open_by_address(file, name);
    case BY_REFERENCE:
        return open_by_reference(file, name);
    case BY_NEWER_REFERENCE:
        return open_by_newer_reference(file, name);
    default:
        return MUST(REACH(H5Dopen2)(file, name, H5P_DEFAULT));
    }
}
