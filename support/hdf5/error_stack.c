#include "support/hdf5/error_stack.h"

#include <errno.h>

static _Thread_local hid_t kept;

void error_stack_keep(void)
{
    if (kept <= 0)
        kept = h5.Eget_current_stack();
}

void error_stack_discard(void)
{
    if (kept > 0)
        h5.Eclose_stack(kept);
    kept = 0;
}

static bool is_paused(const struct real_hdf5 *library)
{
    bool paused = false;
    return library->Eis_paused && library->Eis_paused(H5E_DEFAULT, &paused) >= 0 && paused;
}

void error_stack_hush(struct hush *hush, const struct real_hdf5 *library)
{
    unsigned new_style = true;

    *hush = (struct hush){.library = library, .saved_errno = errno};
    while (is_paused(library) && library->Eresume_stack(H5E_DEFAULT) >= 0)
        hush->pauses++;
    library->Eauto_is_v2(H5E_DEFAULT, &new_style);
    if (new_style)
        library->Eget_auto2(H5E_DEFAULT, &hush->handler, &hush->data);
    else
        library->Eget_auto1(&hush->old_style_handler, &hush->data);

    if (hush->handler)
        library->Eset_auto2(H5E_DEFAULT, NULL, NULL);
    if (hush->old_style_handler)
        library->Eset_auto1(NULL, NULL);
}

void error_stack_restore(const struct hush *hush)
{
    if (hush->handler)
        hush->library->Eset_auto2(H5E_DEFAULT, hush->handler, hush->data);
    if (hush->old_style_handler)
        hush->library->Eset_auto1(hush->old_style_handler, hush->data);
    hush->library->Eclear2(H5E_DEFAULT);
    for (unsigned i = 0; i < hush->pauses; i++)
        hush->library->Epause_stack(H5E_DEFAULT);
    errno = hush->saved_errno;
}

void error_stack_raise(const struct hush *hush, const char *function, hid_t minor, const char *message)
{
    const struct real_hdf5 *library = hush->library;

    if (kept > 0 && library == &h5)
        error_stack_put_back(kept);
    kept = 0;
    library->Epush2(H5E_DEFAULT, "h5sluice", function, 0, *library->error_class, *library->error_dataset,
                    minor, "%s", message);
    if (hush->handler)
        hush->handler(H5E_DEFAULT, hush->data);
    if (hush->old_style_handler)
        hush->old_style_handler(hush->data);
}

hid_t error_stack_set_aside(int64_t status)
{
    return status < 0 ? h5.Eget_current_stack() : H5I_INVALID_HID;
}

void error_stack_put_back(hid_t errors)
{
    if (errors >= 0)
        (is_paused(&h5) ? h5.Eclose_stack : h5.Eset_current_stack)(errors);
}
