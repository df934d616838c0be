#include "examiner/script/rewrite_job.h"

#include "examiner/diagnose/named_programs.h"
#include "examiner/script/rewrite.h"

#include <string.h>

static bool add_file(Unpacker *view, const CheckFile *file, const char *rewritten, Error *error) {
    SCOPED_POOL(local);
    if (rewritten) {
        Buf text = buf_new(local);
        buf_puts(&text, rewritten);
        return unpack_file(view, file->file->path, file->file->kind, &text, error);
    }
    if (!unpack_begin(view, file->file, 0, error))
        return false;
    if (file->file->kind != FILE_LINK && !folder_read(file, unpack_sink(view), error))
        return false;
    return unpack_end(view, error);
}

/* Unpacks the check's files into a new view. `rewritten` has the new texts, by path. */
static bool make_view(Stage *stage, const View *files, const Map *rewritten, uint64_t *number,
                      Error *error) {
    SCOPED_POOL(local);
    Unpacker *view = NULL;
    Map done = {0};
    if (!stage_new_view(local, stage, number, &view, error))
        return false;
    EACH_FILE (file, files) {
        const char *path = (*file)->file->path;
        const bool is_new = map_add(local, &done, path);
        if (is_new && !add_file(view, *file, map_get(rewritten, path), error))
            return false;
    }
    return true;
}

bool rewrite_job(Pool *pool, Stage *stage, const Check *check, Job *job, Error *error) {
    SCOPED_POOL(local);
    const Programs programs = programs_of(local, &check->command, check->view, check->in_workspace);
    Map rewritten = {0};
    Buf key = buf_new(local);
    job->command = rewrite_command(pool, &check->command);
    buf_puts(&key, check->view->digest.text);
    EACH (script, programs.scripts) {
        const char *text = rewrite_script(local, script->text);
        if (text == script->text)
            continue;
        map_put(local, &rewritten, script->path, pool_copy(local, text, strlen(text)));
        buf_printf(&key, "//%s", script->path);
    }
    if (rewritten.count == 0)
        return true;

    /* Checks with the same files and the same rewritten scripts share one view. */
    uint64_t *number = map_get(&stage->views, key.data);
    if (!number) {
        number = POOL_NEW(stage->pool, uint64_t);
        if (!make_view(stage, check->view, &rewritten, number, error))
            return false;
        map_put(stage->pool, &stage->views, pool_copy(stage->pool, key.data, key.size), number);
    }
    job->settings.view = *number;
    return true;
}
