#include "base/threads.h"

#include "base/pool.h"

#include <sched.h>

enum { MOST_THREADS = 64 };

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
    /* NOLINTNEXTLINE(bugprone-spuriously-wake-up-functions): callers loop */
    require(pthread_cond_wait(condition, lock));
}

void lock_announce(pthread_cond_t *condition) {
    require(pthread_cond_broadcast(condition));
}

size_t processor_count(void) {
    cpu_set_t allowed;
    if (sched_getaffinity(0, sizeof allowed, &allowed) != 0)
        return 1;
    return (size_t)CPU_COUNT(&allowed);
}

void threads_share(size_t most, void *(*work)(void *), void *context) {
    const size_t processors = processor_count();
    threads_run(most < processors ? most : processors, work, context);
}

void threads_run(size_t wanted, void *(*work)(void *), void *context) {
    pthread_t helpers[MOST_THREADS - 1]; /* this thread works too */
    size_t count = 0;
    while (count < LENGTH(helpers) && count + 1 < wanted) {
        if (pthread_create(&helpers[count], NULL, work, context) != 0)
            break;
        count++;
    }

    (void)work(context);
    for (; count > 0; count--)
        require(pthread_join(helpers[count - 1], NULL));
}
