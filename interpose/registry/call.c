#include "interpose/registry/call.h"

#include "support/clock.h"
#include "support/log.h"
#include "support/text.h"

#include <stdio.h>

static _Thread_local struct call_subject subject __attribute__((tls_model("initial-exec")));

struct call_subject *call_subject(void)
{
    return &subject;
}

bool call_begin(struct call *call, struct library *library, const char *function, enum activity activity)
{
    if ((registry_of(library)->tracked_files == 0 && !library->serves_serial) || library_work_depth > 0)
        return false;
    call_begin_anyway(call, library, function, activity);
    return true;
}

void call_begin_anyway(struct call *call, struct library *library, const char *function,
                       enum activity activity)
{
    call->library = library;
    call->registry = registry_of(library);
    call->function = function;
    call->file = NULL;
    call->dataset = NULL;
    call->status = 0;
    call->errors = H5I_INVALID_HID;
    call->is_working = false;
    call->is_reading = activity == ACTIVITY_READ;
    call->outer = subject;
    call->failure.failed = call->failure.agreed = false;
    subject = (struct call_subject){.library = library, .activity = subject.library ? ACTIVITIES : activity};

    library_is_served(library);
    real_hdf5_lock();
    registry_lock(call->registry);
}

static void set_errors_aside(struct call *call)
{
    if (call->errors < 0)
        call->errors = error_stack_set_aside(call->status);
}

void call_work(struct call *call)
{
    if (call->is_working)
        return;
    set_errors_aside(call);
    call->is_working = true;
    library_work_depth++;
    error_stack_hush(&call->hush, &h5);
}

void call_stop_work(struct call *call)
{
    if (!call->is_working) {
        set_errors_aside(call);
        return;
    }
    if (!call->failure.failed)
        error_stack_discard();
    error_stack_restore(&call->hush);
    library_work_depth--;
    call->is_working = false;
}

/* A callback of the program's may have been in another library. */
int64_t call_note_status(struct call *call, int64_t status)
{
    library_is_served(call->library);
    if (call->status >= 0)
        call->status = status;
    return status;
}

void call_attach(struct call *call, struct open_file *file, struct open_dataset *dataset)
{
    open_files_hold(file);
    open_datasets_hold(dataset);
    log_set_file(file ? file->file.name : NULL);
    open_datasets_release(call->dataset);
    open_files_release(call->file);
    subject.file = call->file = file;
    subject.dataset = call->dataset = dataset;
    if (file && file->report && subject.start == 0)
        subject.start = clock_nanoseconds();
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

void call_fail_in_dataset(struct call *call, const struct failure *failure)
{
    struct open_dataset *open = call->dataset;

    if (open->awaits_search && open->file->file.team.size == 1) {
        call_work(call);
        open_datasets_learn_name(open, open->dataset.id);
    }
    call_fail(call, open->dataset.file, open->dataset.label, failure);
}

void call_charge(void)
{
    if (!subject.file || !subject.file->report || subject.activity == ACTIVITIES)
        return;
    const double seconds = clock_lap(&subject.start);

    open_files_entry(subject.file, REPORT_WHOLE_FILE)->call_seconds[subject.activity] += seconds;
    if (subject.dataset)
        subject.dataset->entry->call_seconds[subject.activity] += seconds;
}

static void raise_failure(const struct call *call)
{
    char message[FAILURE_CAUSE_BYTES + sizeof "h5sluice: rank 2147483647: "];

    snprintf(message, sizeof message, "h5sluice: rank %d: %s", rank_at_fault(&call->failure),
             call->failure.cause);
    error_stack_raise(&call->hush, call->function, call->is_reading ? *h5.error_read : *h5.error_write,
                      message);
}

int64_t call_end(struct call *call)
{
    if (call->failure.failed)
        call_work(call); /* which learns the program's handler of errors */
    if (call->is_working)
        call_stop_work(call);
    call_charge();
    if (call->file)
        call_attach(call, NULL, NULL);
    error_stack_put_back(call->errors);
    subject = call->outer;
    if (subject.file)
        log_set_file(subject.file->file.name);
    registry_unlock(call->registry);
    real_hdf5_unlock();
    if (!call->failure.failed)
        return call->status;
    raise_failure(call);
    return -1;
}
