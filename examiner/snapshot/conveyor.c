#include "examiner/snapshot/conveyor.h"

#include "base/threads.h"

#include <errno.h>

enum { SLOTS = 8 };

typedef struct {
    Conveyor *conveyor;
    Hand hand;
    size_t *next; /* the first chunk that no hand of its kind has taken */
    pthread_t thread;
} Worker;

struct Conveyor {
    pthread_mutex_t lock;
    pthread_cond_t has_work;
    pthread_cond_t has_room;
    Pool chunk_pool; /* the sender's alone */
    Chunk chunks[SLOTS];
    unsigned owed[SLOTS]; /* how many hands have yet to finish with each */
    Worker workers[CONVEYOR_MOST_HANDS];
    size_t worker_count;
    size_t sent;
    size_t next_in_order;
    size_t next_shared;
    bool is_ending;
    bool has_failed;
    Error error;
};

static void *work(void *thing) {
    const Worker *worker = thing;
    Conveyor *conveyor = worker->conveyor;
    Error error;
    lock_take(&conveyor->lock);
    while (!conveyor->has_failed && (*worker->next < conveyor->sent || !conveyor->is_ending)) {
        if (*worker->next == conveyor->sent) {
            lock_await(&conveyor->has_work, &conveyor->lock);
            continue;
        }
        const size_t slot = (*worker->next)++ % SLOTS;
        lock_give(&conveyor->lock);
        const bool worked =
            worker->hand.work(worker->hand.context, &conveyor->chunks[slot], &error);
        lock_take(&conveyor->lock);
        if (!worked && !conveyor->has_failed) {
            conveyor->has_failed = true;
            conveyor->error = error;
        }
        if (--conveyor->owed[slot] == 0 || !worked)
            lock_announce(&conveyor->has_room);
    }
    lock_give(&conveyor->lock);
    return NULL;
}

static void stop(void *thing) {
    Conveyor *conveyor = thing;
    lock_take(&conveyor->lock);
    conveyor->is_ending = true;
    lock_announce(&conveyor->has_work);
    lock_give(&conveyor->lock);
    while (conveyor->worker_count > 0)
        if (pthread_join(conveyor->workers[--conveyor->worker_count].thread, NULL) != 0)
            die("cannot wait for a thread");
    pool_release(&conveyor->chunk_pool);
}

bool conveyor_start(Pool *pool, const Hand *hands, size_t count, Conveyor **conveyor,
                    Error *error) {
    Conveyor *started = POOL_NEW(pool, Conveyor);
    started->lock = (pthread_mutex_t)PTHREAD_MUTEX_INITIALIZER;
    started->has_work = (pthread_cond_t)PTHREAD_COND_INITIALIZER;
    started->has_room = (pthread_cond_t)PTHREAD_COND_INITIALIZER;
    for (size_t i = 0; i < SLOTS; i++)
        started->chunks[i].bytes = buf_new(&started->chunk_pool);
    pool_defer(pool, stop, started);
    for (size_t i = 0; i < count && i < CONVEYOR_MOST_HANDS; i++) {
        Worker *worker = &started->workers[i];
        *worker = (Worker){.conveyor = started,
                           .hand = hands[i],
                           .next = i == 0 ? &started->next_in_order : &started->next_shared};
        errno = pthread_create(&worker->thread, NULL, work, worker);
        if (errno != 0)
            return FAIL_ERRNO(error, "cannot start a thread");
        started->worker_count++;
    }
    *conveyor = started;
    return true;
}

bool conveyor_next(Conveyor *conveyor, Chunk **chunk, Error *error) {
    const size_t slot = conveyor->sent % SLOTS;
    lock_take(&conveyor->lock);
    while (conveyor->owed[slot] > 0 && !conveyor->has_failed)
        lock_await(&conveyor->has_room, &conveyor->lock);
    const bool has_failed = conveyor->has_failed;
    lock_give(&conveyor->lock);
    if (has_failed) {
        *error = conveyor->error;
        return false;
    }
    *chunk = &conveyor->chunks[slot];
    (*chunk)->place = conveyor->sent;
    (*chunk)->pieces.count = 0;
    buf_set_size(&(*chunk)->bytes, 0);
    return true;
}

void conveyor_send(Conveyor *conveyor) {
    lock_take(&conveyor->lock);
    conveyor->owed[conveyor->sent++ % SLOTS] = conveyor->worker_count > 1 ? 2 : 1;
    lock_announce(&conveyor->has_work);
    lock_give(&conveyor->lock);
}

bool conveyor_finish(Conveyor *conveyor, Error *error) {
    stop(conveyor);
    if (conveyor->has_failed)
        *error = conveyor->error;
    return !conveyor->has_failed;
}
