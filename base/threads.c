#include "base/threads.h"

#include "base/pool.h"

#include <sched.h>

static void require(int failure) {
    if (failure != 0)
        die("a lock was misused");
}

void lock_take(pthread_mutex_t *lock) {
    require(pthread_mutex_lock(lock));
}

void lock_give(pthread_mutex_t *lock) {
    require(pthread_mutex_unlock(lock));
}

void lock_await(pthread_cond_t *condition, pthread_mutex_t *lock) {
    require(pthread_cond_wait(
        condition, lock)); /* NOLINT(bugprone-spuriously-wake-up-functions): callers loop */
}

void lock_announce(pthread_cond_t *condition) {
    require(pthread_cond_broadcast(condition));
}

size_t processor_count(void) {
    cpu_set_t allowed;
    return sched_getaffinity(0, sizeof allowed, &allowed) == 0 ? (size_t)CPU_COUNT(&allowed) : 1;
}

void threads_share(size_t most, void *(*work)(void *), void *context) {
    threads_run(most < processor_count() ? most : processor_count(), work, context);
}

void threads_run(size_t wanted, void *(*work)(void *), void *context) {
    pthread_t helpers[63];
    size_t count = 0;
    while (count < LENGTH(helpers) && count + 1 < wanted &&
           pthread_create(&helpers[count], NULL, work, context) == 0)
        count++;
    (void)work(context);
    while (count > 0)
        require(pthread_join(helpers[--count], NULL));
}
