#include "examiner/snapshot/chunk_queue.h"

#include "base/threads.h"

#include <errno.h>

enum { SLOTS = 8 };

typedef struct {
    ChunkQueue *chunk_queue;
    ChunkWorker hand;
    size_t *next; /* the first chunk that no hand of its kind has taken */
    pthread_t thread;
} Worker;

struct ChunkQueue {
    pthread_mutex_t lock;
    pthread_cond_t has_work;
    pthread_cond_t has_room;
    Pool chunk_pool; /* the sender's alone */
    Chunk chunks[SLOTS];
    unsigned owed[SLOTS]; /* how many hands have yet to finish with each */
    Worker workers[CHUNK_QUEUE_MOST_HANDS];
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
    ChunkQueue *chunk_queue = worker->chunk_queue;
    Error error;
    lock_take(&chunk_queue->lock);
    while (!chunk_queue->has_failed &&
           (*worker->next < chunk_queue->sent || !chunk_queue->is_ending)) {
        if (*worker->next == chunk_queue->sent) {
            lock_await(&chunk_queue->has_work, &chunk_queue->lock);
            continue;
        }
        const size_t slot = (*worker->next)++ % SLOTS;
        lock_give(&chunk_queue->lock);
        const bool worked =
            worker->hand.work(worker->hand.context, &chunk_queue->chunks[slot], &error);
        lock_take(&chunk_queue->lock);
        if (!worked && !chunk_queue->has_failed) {
            chunk_queue->has_failed = true;
            chunk_queue->error = error;
        }
        if (--chunk_queue->owed[slot] == 0 || !worked)
            lock_announce(&chunk_queue->has_room);
    }
    lock_give(&chunk_queue->lock);
    return NULL;
}

static void stop(void *thing) {
    ChunkQueue *chunk_queue = thing;
    lock_take(&chunk_queue->lock);
    chunk_queue->is_ending = true;
    lock_announce(&chunk_queue->has_work);
    lock_give(&chunk_queue->lock);
    while (chunk_queue->worker_count > 0)
        if (pthread_join(chunk_queue->workers[--chunk_queue->worker_count].thread, NULL) != 0)
            die("cannot wait for a thread");
    pool_release(&chunk_queue->chunk_pool);
}

bool chunk_queue_start(Pool *pool, const ChunkWorker *hands, size_t count, ChunkQueue **chunk_queue,
                       Error *error) {
    ChunkQueue *started = POOL_NEW(pool, ChunkQueue);
    started->lock = (pthread_mutex_t)PTHREAD_MUTEX_INITIALIZER;
    started->has_work = (pthread_cond_t)PTHREAD_COND_INITIALIZER;
    started->has_room = (pthread_cond_t)PTHREAD_COND_INITIALIZER;
    for (size_t i = 0; i < SLOTS; i++)
        started->chunks[i].bytes = buf_new(&started->chunk_pool);
    pool_defer(pool, stop, started);
    for (size_t i = 0; i < count && i < CHUNK_QUEUE_MOST_HANDS; i++) {
        Worker *worker = &started->workers[i];
        *worker = (Worker){.chunk_queue = started,
                           .hand = hands[i],
                           .next = i == 0 ? &started->next_in_order : &started->next_shared};
        errno = pthread_create(&worker->thread, NULL, work, worker);
        if (errno != 0)
            return FAIL_ERRNO(error, "cannot start a thread");
        started->worker_count++;
    }
    *chunk_queue = started;
    return true;
}

bool chunk_queue_next(ChunkQueue *chunk_queue, Chunk **chunk, Error *error) {
    const size_t slot = chunk_queue->sent % SLOTS;
    lock_take(&chunk_queue->lock);
    while (chunk_queue->owed[slot] > 0 && !chunk_queue->has_failed)
        lock_await(&chunk_queue->has_room, &chunk_queue->lock);
    const bool has_failed = chunk_queue->has_failed;
    lock_give(&chunk_queue->lock);
    if (has_failed) {
        *error = chunk_queue->error;
        return false;
    }
    *chunk = &chunk_queue->chunks[slot];
    (*chunk)->place = chunk_queue->sent;
    (*chunk)->pieces.count = 0;
    buf_set_size(&(*chunk)->bytes, 0);
    return true;
}

void chunk_queue_send(ChunkQueue *chunk_queue) {
    lock_take(&chunk_queue->lock);
    chunk_queue->owed[chunk_queue->sent++ % SLOTS] = chunk_queue->worker_count > 1 ? 2 : 1;
    lock_announce(&chunk_queue->has_work);
    lock_give(&chunk_queue->lock);
}

bool chunk_queue_finish(ChunkQueue *chunk_queue, Error *error) {
    stop(chunk_queue);
    if (chunk_queue->has_failed)
        *error = chunk_queue->error;
    return !chunk_queue->has_failed;
}
