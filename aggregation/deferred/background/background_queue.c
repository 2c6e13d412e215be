#include "aggregation/deferred/background/background_queue.h"

#include "aggregation/deferred/appending.h"
#include "aggregation/deferred/journal/journal_files.h"
#include "aggregation/deferred/journal/journal_promise.h"
#include "support/clock.h"
#include "support/log.h"
#include "support/numbers.h"
#include "support/text.h"

#include <stdlib.h>
#include <string.h>

enum { CACHE_LINE_BYTES = 64 };

struct background_queue {
    size_t users;
    struct buffer ring;
    struct engine engine;
    struct pool runner; /* of the one thread that takes the jobs */
    struct pool_batch run;
    bool has_run; /* `run` is yet to be finished */

    pthread_mutex_t lock; /* for the rest, and for each job's `later` and `done` */
    pthread_cond_t job_done;
    struct background_job *oldest, *newest, *next;
    bool running;
    bool awaited; /* the calling thread is idle, so its core is free too */
};

/* While a file has jobs, the thread works on these copies, and the calling thread leaves them alone. */
struct background {
    struct background_queue *queue;
    struct file file;
    struct journal journal;
    unsigned threads;
    size_t jobs;
    uint64_t promises;
};

/* It lies in the ring, before its pieces and their data. The program may close its dataset meanwhile. */
struct background_job {
    struct background_job *later;
    bool done;
    unsigned char *end;

    const struct dataset *origin; /* until it is submitted */
    struct journal *journal;
    struct tally *whole_tally;
    struct journal_ticket ticket;
    uint64_t promise;

    struct dataset dataset;
    struct text_word label;
    struct pieces pieces;

    /* What came of it. */
    struct tally tally;
    struct failure failure;
    uint64_t lengths[JOURNAL_PARTS], raw_bytes;
};

static bool read_copy(struct source *source, const struct piece *piece, uint64_t position, void *out,
                      size_t bytes, struct failure *failure)
{
    (void)source, (void)failure;
    return memcpy(out, (const char *)piece->in_source + position, bytes);
}

static const void *peek_copy(const struct source *source, const struct piece *piece)
{
    (void)source;
    return piece->in_source;
}

static void run_job(struct background_job *job, bool awaited)
{
    struct background *own = job->journal->background;
    struct journal_append append;
    uint64_t mark = clock_nanoseconds();

    log_set_file(own->file.name);
    own->file.settings.threads = own->threads - !awaited;
    if (journal_append_open(&append, &job->dataset, job->ticket, &job->failure)) {
        appending_add(&append, &job->pieces, &(struct source){read_copy, peek_copy, true}, &mark,
                      &job->failure);
        journal_append_close(&append, &job->failure);
    }
    journal_files_close(&own->journal);
    journal_promise_end(&own->journal, job->promise, !job->failure.failed);
    memcpy(job->lengths, own->journal.lengths, sizeof job->lengths);
    job->raw_bytes = own->journal.raw_bytes;
    LOG(LOG_IO, "dataset=%s strategy=background pieces=%zu chunks=%zu", job->label.text, job->pieces.count,
        (size_t)job->tally.chunks_filtered);
}

static bool run_jobs(void *context, size_t task, unsigned worker, struct failure *failure)
{
    struct background_queue *queue = context;

    (void)task, (void)worker, (void)failure;
    pthread_mutex_lock(&queue->lock);
    for (struct background_job *job; (job = queue->next);) {
        const bool awaited = queue->awaited;
        pthread_mutex_unlock(&queue->lock);
        run_job(job, awaited);
        pthread_mutex_lock(&queue->lock);
        queue->next = job->later;
        job->done = true;
        pthread_cond_signal(&queue->job_done);
    }
    queue->running = false;
    pthread_mutex_unlock(&queue->lock);
    return true;
}

/* The thread's time is not the program's, so of its tally only the work counts. */
static void take_note(const struct background_job *job)
{
    struct journal *journal = job->journal;

    journal->background->jobs--;
    journal->lengths[JOURNAL_DATA] = job->lengths[JOURNAL_DATA];
    journal->lengths[JOURNAL_INDEX] = job->lengths[JOURNAL_INDEX];
    journal->raw_bytes = job->raw_bytes;
    job->whole_tally->chunks_filtered += job->tally.chunks_filtered;
    if (job->failure.failed)
        failure_record_as(&journal->loss, job->failure.kind, "a write to %.100s failed in the background: %s",
                          job->label.text, job->failure.cause);
}

static void retire(struct background_queue *queue, bool waits_for_one)
{
    pthread_mutex_lock(&queue->lock);
    while ((queue->awaited = waits_for_one && !queue->oldest->done))
        pthread_cond_wait(&queue->job_done, &queue->lock);
    for (; queue->oldest && queue->oldest->done; queue->oldest = queue->oldest->later)
        take_note(queue->oldest);
    pthread_mutex_unlock(&queue->lock);
}

static void settle(struct journal *journal)
{
    while (journal->background->jobs > 0)
        retire(journal->background->queue, true);
}

bool background_queue_is_busy(struct journal *journal)
{
    if (!journal->background)
        return false;
    retire(journal->background->queue, false);
    return journal->background->jobs > 0;
}

static void finish_run(struct background_queue *queue)
{
    if (queue->has_run)
        pool_finish(&queue->run, NULL);
    queue->has_run = false;
}

static struct background_queue *queue_of(const struct file *file)
{
    struct background_queue *queue = file->engine->background_queue;

    if (queue || !(queue = calloc(1, sizeof *queue)))
        return queue;
    if (buffer_reserve(&queue->ring, engine_budget_bytes(&file->settings, FOR_BACKGROUND), 0, NULL))
        return file->engine->background_queue = queue;
    free(queue);
    return NULL;
}

void background_queue_leave(struct journal *journal)
{
    struct background_queue *queue = journal->background ? journal->background->queue : NULL;

    if (!queue)
        return;
    settle(journal);
    free(journal->background);
    journal->background = NULL;
    journal->settle = NULL;
    if (--queue->users > 0)
        return;
    finish_run(queue);
    pool_dismiss(&queue->runner);
    engine_release(&queue->engine);
    buffer_free(&queue->ring);
    free(queue);
    journal->engine->background_queue = NULL;
}

/* NFS caches a folder's listing, and so could hide a promise. */
void background_queue_join(struct file *file)
{
    struct journal *journal = file->journal;
    const bool suits = file->threads > 1 && *journal->folder.path && !journal->uncached;
    struct background *own = suits ? calloc(1, sizeof *own) : NULL;

    if (own && (own->queue = queue_of(file))) {
        own->queue->users++;
        own->threads = file->threads;
        journal->background = own;
        journal->settle = settle;
    } else {
        free(own);
    }
    uint64_t lacking = !journal->background;
    if (!team_agree_on_max(&file->team, &lacking, 1, NULL) || lacking)
        background_queue_leave(journal);
}

static size_t in_lines(size_t bytes)
{
    return round_up(bytes, CACHE_LINE_BYTES);
}

static size_t head_bytes(const struct dataset *dataset)
{
    return in_lines(sizeof(struct background_job)) + in_lines(dataset->grid.element_bytes) + CACHE_LINE_BYTES;
}

size_t background_queue_cost(const struct dataset *dataset, const struct piece *piece)
{
    return sizeof *piece + in_lines(piece_descriptor_bytes(piece, dataset->grid.element_bytes)) +
           in_lines(piece->bytes);
}

/* With half of the ring at most, one job can be copied while another is filtered. */
size_t background_queue_most_cost(const struct dataset *dataset)
{
    const size_t half = dataset->file->journal->background->queue->ring.capacity / 2;
    return half - smaller(half, head_bytes(dataset));
}

/* An empty ring is used from its start again, so that no more of it is touched than the program needs. */
static unsigned char *find_room(const struct background_queue *queue, size_t bytes)
{
    unsigned char *start = queue->ring.bytes;

    if (!queue->oldest)
        return start;
    unsigned char *head = queue->newest->end;
    const unsigned char *tail = (unsigned char *)queue->oldest;
    if (head <= tail)
        return (size_t)(tail - head) >= bytes ? head : NULL;
    if ((size_t)(tail - start) >= bytes)
        return start;
    return queue->ring.capacity - (size_t)(head - start) >= bytes ? head : NULL;
}

static void *take(struct background_job *job, size_t bytes)
{
    job->end += in_lines(bytes);
    return job->end - in_lines(bytes);
}

struct background_job *background_queue_open(const struct dataset *dataset, size_t count, size_t cost)
{
    struct journal *journal = dataset->file->journal;
    struct background_queue *queue = journal->background->queue;
    void *room;

    retire(queue, false);
    while (!(room = find_room(queue, head_bytes(dataset) + cost)))
        retire(queue, true);

    struct background_job *job = room;
    *job = (struct background_job){.end = room,
                                   .origin = dataset,
                                   .journal = journal,
                                   .whole_tally = dataset->tally,
                                   .dataset = *dataset};
    take(job, sizeof *job);
    job->pieces.items = take(job, count * sizeof *job->pieces.items);
    if (dataset->fill)
        job->dataset.fill =
            memcpy(take(job, dataset->grid.element_bytes), dataset->fill, dataset->grid.element_bytes);
    strncpy(job->label.text, dataset->label, sizeof job->label.text - 1);
    job->dataset.label = job->label.text;
    job->dataset.tally = &job->tally;
    job->dataset.file = &journal->background->file;
    return job;
}

void *background_queue_add(struct background_job *job, const struct piece *piece)
{
    const size_t element_bytes = job->dataset.grid.element_bytes;
    void *descriptor = take(job, piece_descriptor_bytes(piece, element_bytes));
    void *data = take(job, piece->bytes);
    struct piece *copy = &job->pieces.items[job->pieces.count++];

    piece_to_descriptor(piece, element_bytes, descriptor);
    *copy = piece_from_descriptor(descriptor);
    copy->chunk = piece->chunk;
    copy->in_source = data;
    return data;
}

static void copy_state(struct background *own, const struct file *file)
{
    own->file = *file;
    own->journal = *file->journal;
    own->file.journal = &own->journal;
    own->file.engine = own->journal.engine = &own->queue->engine;
}

/* Other ranks may wait for the job, so if no thread can be had, the calling one does it now. */
static void enqueue(struct background_queue *queue, struct background_job *job)
{
    pthread_mutex_lock(&queue->lock);
    *(queue->oldest ? &queue->newest->later : &queue->oldest) = job;
    queue->newest = job;
    if (!queue->next)
        queue->next = job;
    const bool was_running = queue->running;
    queue->running = true;
    pthread_mutex_unlock(&queue->lock);
    if (was_running)
        return;
    finish_run(queue);
    pool_start(&queue->runner, &queue->run, 2, run_jobs, queue, 1);
    queue->has_run = true;
    if (queue->runner.thread_count == 0)
        finish_run(queue);
}

bool background_queue_submit(struct background_job *job, const char *path, struct failure *failure)
{
    struct journal *journal = job->journal;
    struct background *own = journal->background;

    job->promise = own->promises++;
    if (!journal_promise_make(journal, job->promise, failure))
        return false;
    if (!journal_append_announce(&job->ticket, job->origin, path, failure)) {
        journal_promise_end(journal, job->promise, true);
        return false;
    }
    if (own->jobs++ == 0)
        copy_state(own, job->origin->file);
    const struct stamp stamp = job->ticket.stamp;
    enqueue(own->queue, job);
    shared_clock_outwait(journal->clock, stamp);
    return true;
}
