/*
 * The report's merge and advice at simulated ranks. A rank sends only to a lower one, so running them
 * from the highest down, with messages kept in lists, is one of the orders that MPI allows.
 */
#include "interpose/report/report.h"
#include "interpose/report/report_job.h"
#include "support/numbers.h"

#include <setjmp.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include <cmocka.h>

enum { MAX_RANKS = 65536 };

/* What a rank has sent, and its one receiver has not yet taken. */
static struct message {
    struct message *next;
    int receiver, bytes;
    char data[];
} * outboxes[MAX_RANKS];

static int running_rank, starved_rank = -1, messages_received, most_messages_received;
static MPI_Comm some_comm = (MPI_Comm)1; /* NOLINT(performance-no-int-to-ptr): a serial file has 0. */
static struct settings settings;
static char table[16384];

/* NOLINTBEGIN(bugprone-reserved-identifier): the linker's --wrap chooses these names. */
void *__real_calloc(size_t count, size_t bytes);

void *__wrap_calloc(size_t count, size_t bytes)
{
    return running_rank == starved_rank ? NULL : __real_calloc(count, bytes);
}

bool __wrap_log_write(int fd, const char *text, size_t bytes)
{
    (void)fd, (void)bytes;
    return snprintf(table, sizeof table, "%s", text) >= 0;
}
/* NOLINTEND(bugprone-reserved-identifier) */

static int send(const void *data, int bytes, MPI_Datatype type, int receiver, int tag, MPI_Comm comm)
{
    (void)type, (void)tag, (void)comm;
    struct message **end = &outboxes[running_rank];
    while (*end)
        end = &(*end)->next;
    *end = malloc(sizeof **end + (size_t)bytes);
    **end = (struct message){.receiver = receiver, .bytes = bytes};
    memcpy((*end)->data, data, (size_t)bytes);
    return MPI_SUCCESS;
}

static int receive(void *data, int capacity, MPI_Datatype type, int sender, int tag, MPI_Comm comm,
                   MPI_Status *status)
{
    (void)type, (void)tag, (void)comm, (void)status;
    struct message *message = outboxes[sender];
    if (!message || message->receiver != running_rank || message->bytes > capacity) {
        fail_msg("rank %d would wait for ever for rank %d", running_rank, sender);
        return MPI_ERR_OTHER;
    }
    memcpy(data, message->data, (size_t)message->bytes);
    outboxes[sender] = message->next;
    free(message);
    messages_received++;
    return MPI_SUCCESS;
}

static int world_rank(MPI_Comm comm, int *rank)
{
    (void)comm;
    *rank = running_rank;
    return MPI_SUCCESS;
}

static int set_up(void **state)
{
    (void)state;
    mpi = (struct real_mpi){.Send = send, .Recv = receive, .Comm_rank = world_rank};
    settings_defaults(&settings);
    settings.report.wanted = true;
    starved_rank = -1;
    return 0;
}

static void run_job(int ranks, void (*write)(struct report *))
{
    table[0] = '\0';
    most_messages_received = 0;
    for (running_rank = ranks - 1; running_rank >= 0; running_rank--) {
        struct report *report = report_create();
        write(report);
        messages_received = 0;
        report_finish(report, &(struct team){some_comm, running_rank, ranks}, "out.h5", &settings);
        if (messages_received > most_messages_received)
            most_messages_received = messages_received;
    }
    running_rank = 0;
    report_job_end();
    for (int rank = 0; rank < ranks; rank++)
        assert_null(outboxes[rank]);
}

static void count_write(struct report *report, const char *path, uint64_t bytes)
{
    struct report_entry *entry = report_entry(report, path);
    if (entry) {
        entry->routed_writes++;
        entry->tally.bytes_in += bytes;
    }
}

static unsigned long routed_writes_of(const char *row_start)
{
    const char *row = strstr(table, row_start);
    assert_non_null(row);
    return strtoul(row + strlen(row_start), NULL, 10);
}

static void assert_says(const char *words)
{
    if (!strstr(table, words))
        fail_msg("\"%s\" is not in:\n%s", words, table);
}

static void write_shared_and_own(struct report *report)
{
    char own[32];
    snprintf(own, sizeof own, "/own/%d", running_rank % 4096);
    count_write(report, running_rank % 2 ? own : "/shared", running_rank % 2 ? 1 : 1000);
    count_write(report, running_rank % 2 ? "/shared" : own, running_rank % 2 ? 1000 : 1);
}

static void every_rank_counts_once(void **state)
{
    (void)state;
    for (int ranks = 1; ranks <= 40; ranks++) {
        run_job(ranks, write_shared_and_own);
        assert_int_equal(routed_writes_of("\n  /shared "), ranks);
    }
}

static void many_ranks_and_datasets(void **state)
{
    (void)state;
    run_job(MAX_RANKS, write_shared_and_own);
    assert_says("ranks=65536 datasets=4097\n");
    assert_int_equal(routed_writes_of("\n  /shared "), MAX_RANKS);
    assert_int_equal(routed_writes_of("\n  /own/0 "), 16);
    assert_says("and 4077 more: 65232 routed");
    assert_in_range(most_messages_received, 16, 2000);
}

static void a_rank_without_memory_stops_nobody(void **state)
{
    (void)state;
    for (starved_rank = 1; starved_rank < 8; starved_rank++) {
        run_job(8, write_shared_and_own);
        assert_says("incomplete");
        assert_in_range(routed_writes_of("\n  /shared "), 4, 7);
    }
    starved_rank = 0;
    run_job(8, write_shared_and_own);
    assert_string_equal(table, "");
}

static void write_long_paths(struct report *report)
{
    static char path[100000];
    memset(path, 'x', sizeof path - 2);
    path[sizeof path - 2] = (char)('a' + running_rank % 2);
    count_write(report, path, 1);
}

static void long_paths_stay_apart(void **state)
{
    (void)state;
    run_job(4, write_long_paths);
    assert_says("datasets=2\n");
}

static struct report_entry rank_0_entry;

static void write_on_rank_0(struct report *report)
{
    if (running_rank == 0)
        *report_entry(report, "/d") = rank_0_entry;
}

/* `words` is NULL where there must be no advice. */
static void assert_advice(int ranks, uint64_t chunk_bytes, struct tally tally, const char *words)
{
    rank_0_entry = (struct report_entry){
        .chunk_bytes = chunk_bytes, .routed_writes = 1, .storage.max_bytes = UINT64_MAX, .tally = tally};
    run_job(ranks, write_on_rank_0);
    assert_says(words ? words : "/d");
    if (!words)
        assert_null(strstr(table, "advice"));
}

static void advice_needs_its_figures(void **state)
{
    (void)state;
    const struct tally filled = {.chunks_owned = 64, .chunks_rewritten = 60, .chunks_merged = 60};
    assert_advice(1, MIB, filled, "stored 16 times: try H5SLUICE_DEFER=1");
    assert_advice(1, MIB, (struct tally){.chunks_owned = 64, .chunks_rewritten = 60}, NULL);
    assert_advice(1, MIB, (struct tally){.chunks_owned = 64, .chunks_rewritten = 8, .chunks_merged = 8},
                  NULL);

    assert_advice(1, 128, (struct tally){.bytes_in = 4096, .chunks_owned = 32}, "out.h5:/d chunk=4K");
    assert_advice(1, 128, (struct tally){.bytes_in = 128, .chunks_owned = 32}, NULL);
    assert_advice(1, 128, (struct tally){.chunks_owned = 2}, NULL);

    assert_advice(1, MIB, (struct tally){.chunks_owned = 8, .bytes_out = 8 * MIB}, "saved less than 5%");
    assert_advice(1, MIB, (struct tally){.chunks_owned = 8, .bytes_out = 7 * MIB}, NULL);

    assert_advice(4, MIB, (struct tally){.chunks_filtered = 8}, "4.0 times its share: a write has too few");
    assert_advice(4, MIB, (struct tally){.chunks_filtered = 1}, NULL);

    settings.owner = OWNER_WRITER;
    settings.defer = true;
    assert_advice(4, MIB, (struct tally){.chunks_filtered = 8}, "try H5SLUICE_OWNER=balanced");
    assert_advice(1, MIB, filled, "flush less often");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test_setup(every_rank_counts_once, set_up),
        cmocka_unit_test_setup(many_ranks_and_datasets, set_up),
        cmocka_unit_test_setup(a_rank_without_memory_stops_nobody, set_up),
        cmocka_unit_test_setup(long_paths_stay_apart, set_up),
        cmocka_unit_test_setup(advice_needs_its_figures, set_up),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
