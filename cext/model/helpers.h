/* Threads that help with a call too short to wake them for. After each task they watch for the next
 * one for a moment, as BLAS's threads do, so that a loop of queries finds them awake. */
#pragma once
#include <pthread.h>
#include <sched.h>
#include <stdatomic.h>
#include <string.h>
#include <time.h>

#define WATCH_NANOSECONDS 200000

/* It must finish the work on any number of threads, each of which has a number below the limit. */
typedef void (*task)(void *work, long thread);

static struct {
    atomic_long is_taken, open_task, joined, working, watching;
    long tasks, limit;
    task function;
    void *work;
} board;

/* Returns when all who joined are done. While another caller has the helpers, this one has none. */
static void run_with_helpers(task function, void *work, long limit) {
    if (limit < 2 || atomic_exchange(&board.is_taken, 1)) return function(work, 0);
    board.function = function, board.work = work, board.limit = limit, board.joined = 1;
    board.open_task = ++board.tasks;
    function(work, 0);
    board.open_task = 0;
    while (board.working) sched_yield();
    board.is_taken = 0;
}

static long long nanoseconds(void) {
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return now.tv_sec * 1000000000LL + now.tv_nsec;
}

/* Tasks are numbered from 1. Whoever starts a helper has counted it in `watching`. */
static void help_until_idle(void) {
    long last = 0, thread;
    for (long long since = nanoseconds();; sched_yield()) {
        long open = board.open_task;
        if (open && open != last) {
            board.working++;
            /* Now that the caller would wait for this thread, the task may turn out to be over. */
            if (board.open_task == open && (thread = board.joined++) < board.limit)
                board.function(board.work, thread);
            board.working--;
            last = open, since = nanoseconds();
        } else if (nanoseconds() - since > WATCH_NANOSECONDS) {
            break;
        }
    }
    board.watching--;
}

/* How many more must be started for there to be `count`. Call it under the GIL. */
static long missing_helpers(long count) {
    long missing = count - board.watching;
    if (missing <= 0) return 0;
    board.watching += missing;
    return missing;
}

/* Takes the next `count` of the items that threads share out, and gives the first one's number. */
static inline long take_next(long *next, long count) {
    return __atomic_fetch_add(next, count, __ATOMIC_RELAXED);
}

static void clear_board(void) { memset(&board, 0, sizeof board); }

__attribute__((constructor)) static void clear_board_after_fork(void) {
    pthread_atfork(NULL, NULL, clear_board);
}
