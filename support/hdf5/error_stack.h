/* HDF5's error stack, as the program sees it: our own calls leave no trace, and our failures look like
 * HDF5's. */
#ifndef SUPPORT_HDF5_ERROR_STACK_H
#define SUPPORT_HDF5_ERROR_STACK_H

#include "support/hdf5/real_hdf5.h"

/* The program's handler for automatic error printing, its pauses of the stack, and its errno. */
struct hush {
    const struct real_hdf5 *library;
    H5E_auto2_t handler;
    herr_t (*old_style_handler)(void *data);
    void *data;
    unsigned pauses;
    int saved_errno;
};

/*
 * Turns automatic printing off. It also undoes H5Epause_stack(), since only the stack tells an absent chunk
 * from a failure, or a failure's cause. So whatever reads the stack must come after this.
 */
void error_stack_hush(struct hush *hush, const struct real_hdf5 *library);

/* Undoes both, empties the stack and restores errno. */
void error_stack_restore(const struct hush *hush);

/* After error_stack_restore(): leaves `message` on the stack as an error of `function`, and calls the
 * handler. */
void error_stack_raise(const struct hush *hush, const char *function, hid_t minor, const char *message);

/*
 * Takes the errors of HDF5's last call off the stack, for error_stack_raise() to put beneath its own:
 * programs look there for the system's error number. error_stack_discard() is for when nothing is to be
 * raised.
 */
void error_stack_keep(void);
void error_stack_discard(void);

/* If `status` is a failure, takes its errors off the stack, where any further call would clear them. */
hid_t error_stack_set_aside(int64_t status);
void error_stack_put_back(hid_t errors);

#endif
