/* The little of threads that is needed. None of these can fail unless it is misused. */
#pragma once

#include <pthread.h>
#include <stddef.h>

void lock_take(pthread_mutex_t *lock);
void lock_give(pthread_mutex_t *lock);
void lock_await(pthread_cond_t *news, pthread_mutex_t *lock);
void lock_announce(pthread_cond_t *news);
/* How many this process may use; at least 1. */
size_t processor_count(void);
/* Runs `work` on this thread and others, up to `most` in all, if processors and threads are to be
 * had. */
void threads_share(size_t most, void *(*work)(void *), void *context);
/* The same with this many, up to 64, for work that also waits for the disk. */
void threads_run(size_t wanted, void *(*work)(void *), void *context);
