/* Thin wrappers of POSIX threads. They can fail only when misused, and then end the process. */
#pragma once

#include <pthread.h>
#include <stddef.h>

void lock_take(pthread_mutex_t *lock);
void lock_give(pthread_mutex_t *lock);
/* Waits on a condition variable. It may wake without cause, so call it in a loop. */
void lock_await(pthread_cond_t *condition, pthread_mutex_t *lock);
/* Wakes every thread that waits on the condition variable. */
void lock_announce(pthread_cond_t *condition);

/* How many processors this process may use; at least 1. */
size_t processor_count(void);
/* Runs `work` on this thread and on others, and waits for them all. It uses at most `most` threads
 * and at most one for each processor, and makes do with fewer if no more can be started. */
void threads_share(size_t most, void *(*work)(void *), void *context);
/* Like threads_share, but with up to 64 threads however few the processors are, for work that also
 * waits for the disk. */
void threads_run(size_t wanted, void *(*work)(void *), void *context);
