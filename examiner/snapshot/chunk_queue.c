#include "examiner/snapshot/chunk_queue.h"

#include "base/threads.h"

#include <errno.h>

enum { SLOTS = 8 };

typedef struct {
    ChunkQueue *queue;
    ChunkWorker worker;
    size_t *next; /* points at the queue's next_in_order or next_shared */
    pthread_t id;
} WorkerThread;

struct ChunkQueue {
    pthread_mutex_t lock;
    pthread_cond_t has_work;
    pthread_cond_t has_room;
    Pool chunk_pool; /* only the sending thread uses it */
    Chunk chunks[SLOTS];
    unsigned unfinished[SLOTS]; /* for each chunk, how many workers have yet to finish with it */
    WorkerThread threads[CHUNK_QUEUE_MOST_WORKERS];
    size_t thread_count;
    size_t sent;          /* chunks so far; chunk number n lies in slot n % SLOTS */
    size_t next_in_order; /* the next chunk for the first worker */
    size_t next_shared;   /* the next chunk for whichever other worker is free */
    bool is_ending;
    bool has_failed;
    Error error;
};

static void *run_worker(void *opaque) {
    const WorkerThread *thread = opaque;
    ChunkQueue *queue = thread->queue;
    Error error;
    lock_take(&queue->lock);
    while (!queue->has_failed) {
        const bool is_idle = *thread->next == queue->sent;
        if (is_idle && queue->is_ending)
            break;
        if (is_idle) {
            lock_await(&queue->has_work, &queue->lock);
            continue;
        }
        const size_t slot = *thread->next % SLOTS;
        *thread->next += 1;

        /* The chunk needs no lock: the sender leaves its slot alone until every worker is done. */
        lock_give(&queue->lock);
        const bool worked =
            thread->worker.work(thread->worker.context, &queue->chunks[slot], &error);
        lock_take(&queue->lock);

        if (!worked && !queue->has_failed) {
            queue->has_failed = true;
            queue->error = error;
        }
        queue->unfinished[slot]--;
        if (queue->unfinished[slot] == 0 || !worked)
            lock_announce(&queue->has_room);
    }
    lock_give(&queue->lock);
    return NULL;
}

/* Safe to call twice, as chunk_queue_finish and then the pool do. */
static void stop_threads(void *opaque) {
    ChunkQueue *queue = opaque;
    lock_take(&queue->lock);
    queue->is_ending = true;
    lock_announce(&queue->has_work);
    lock_give(&queue->lock);

    while (queue->thread_count > 0) {
        queue->thread_count--;
        if (pthread_join(queue->threads[queue->thread_count].id, NULL) != 0)
            die("cannot wait for a thread");
    }
    pool_release(&queue->chunk_pool);
}

bool chunk_queue_start(Pool *pool, const ChunkWorker *workers, size_t count, ChunkQueue **queue,
                       Error *error) {
    ChunkQueue *started = POOL_NEW(pool, ChunkQueue);
    started->lock = (pthread_mutex_t)PTHREAD_MUTEX_INITIALIZER;
    started->has_work = (pthread_cond_t)PTHREAD_COND_INITIALIZER;
    started->has_room = (pthread_cond_t)PTHREAD_COND_INITIALIZER;
    for (size_t i = 0; i < SLOTS; i++)
        started->chunks[i].bytes = buf_new(&started->chunk_pool);
    pool_defer(pool, stop_threads, started);

    for (size_t i = 0; i < count && i < CHUNK_QUEUE_MOST_WORKERS; i++) {
        WorkerThread *thread = &started->threads[i];
        *thread = (WorkerThread){.queue = started,
                                 .worker = workers[i],
                                 .next = i == 0 ? &started->next_in_order : &started->next_shared};
        errno = pthread_create(&thread->id, NULL, run_worker, thread);
        if (errno != 0)
            return FAIL_ERRNO(error, "cannot start a thread");
        started->thread_count++;
    }
    *queue = started;
    return true;
}

bool chunk_queue_next(ChunkQueue *queue, Chunk **chunk, Error *error) {
    const size_t slot = queue->sent % SLOTS;
    lock_take(&queue->lock);
    while (queue->unfinished[slot] > 0 && !queue->has_failed)
        lock_await(&queue->has_room, &queue->lock);
    const bool has_failed = queue->has_failed;
    lock_give(&queue->lock);
    if (has_failed) {
        *error = queue->error;
        return false;
    }

    *chunk = &queue->chunks[slot];
    (*chunk)->place = queue->sent;
    (*chunk)->pieces.count = 0;
    buf_set_size(&(*chunk)->bytes, 0);
    return true;
}

void chunk_queue_send(ChunkQueue *queue) {
    lock_take(&queue->lock);
    /* The first worker takes the chunk, and so does one of the others if there are any. */
    queue->unfinished[queue->sent % SLOTS] = queue->thread_count > 1 ? 2 : 1;
    queue->sent++;
    lock_announce(&queue->has_work);
    lock_give(&queue->lock);
}

bool chunk_queue_finish(ChunkQueue *queue, Error *error) {
    stop_threads(queue);
    if (queue->has_failed)
        *error = queue->error;
    return !queue->has_failed;
}
