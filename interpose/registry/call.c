#include "interpose/registry/call.h"

#include "interpose/registry/serial_files.h"
#include "support/log.h"
#include "support/text.h"

#include <pthread.h>
#include <stdio.h>

static pthread_mutex_t engine_lock = PTHREAD_RECURSIVE_MUTEX_INITIALIZER_NP;

void call_lock_engine(void)
{
    pthread_mutex_lock(&engine_lock);
}

void call_unlock_engine(void)
{
    pthread_mutex_unlock(&engine_lock);
}

bool call_is_nested(void)
{
    return library_work_depth > 0;
}

bool call_concerns_us(const struct library *library)
{
    return open_files_tracked > 0 && library_is_served(library) && !call_is_nested();
}

void call_begin(struct call *call, const char *function)
{
    *call = (struct call){.function = function};
    library_work_depth++;
    error_stack_hush(&call->hush, &h5);
}

void call_lock(struct call *call)
{
    if (call->locked)
        return;
    real_hdf5_lock();
    call_lock_engine();
    call->locked = true;
}

struct open_file *call_file(struct call *call, hid_t id)
{
    /* Any thread may start or stop the tracking of a serial file. */
    if (library_in_use()->serves_serial)
        call_lock(call);
    struct open_file *file = serial_files_holding(id);

    if (!file || file->refusal)
        return NULL;
    call_lock(call);
    log_set_file(file->file.name);
    return file;
}

static int rank_at_fault(const struct failure *failure)
{
    return failure->agreed ? failure->rank : log_rank();
}

void call_print_failure(const struct file *file, const char *label, const struct failure *failure)
{
    if (failure->failed && rank_at_fault(failure) == log_rank())
        log_error("file=%s%s%s rank=%d cause=%s", text_word(file->name).text, label ? " dataset=" : "",
                  label ? label : "", log_rank(), failure->cause);
}

void call_fail(struct call *call, const struct file *file, const char *label, const struct failure *failure)
{
    call_print_failure(file, label, failure);
    if (!call->failure.failed)
        call->failure = *failure;
}

void call_end(struct call *call)
{
    if (call->locked) {
        call_unlock_engine();
        real_hdf5_unlock();
    }
    call->locked = false;
    if (!call->failure.failed)
        error_stack_discard();
    error_stack_restore(&call->hush);
    if (--library_work_depth == 0)
        log_set_file(NULL);
}

herr_t call_result(const struct call *call, herr_t status)
{
    char message[FAILURE_CAUSE_BYTES + sizeof "h5sluice: rank 2147483647: "];

    if (!call->failure.failed)
        return status;
    snprintf(message, sizeof message, "h5sluice: rank %d: %s", rank_at_fault(&call->failure),
             call->failure.cause);
    error_stack_raise(&call->hush, call->function, call->reading ? *h5.error_read : *h5.error_write, message);
    return -1;
}

herr_t call_finish(struct call *call)
{
    call_end(call);
    return call_result(call, 0);
}
