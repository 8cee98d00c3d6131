#include "base/once.h"

#include "base/hash.h"
#include "base/sizes.h"

static void emit_if_new(void *context, const char *message) {
    OnceOnly *once = context;
    uint64_t hash = text_hash(message);
    bool is_new = true;
    pthread_mutex_lock(&once->lock);
    for (size_t i = 0; i < size_min(once->count, COUNT_OF(once->recent)); i++)
        is_new &= once->recent[i] != hash;
    if (is_new)
        once->recent[once->count++ % COUNT_OF(once->recent)] = hash;
    pthread_mutex_unlock(&once->lock);
    if (is_new)
        once->next.emit(once->next.context, message);
}

Warnings warnings_once(OnceOnly *once, Warnings next) {
    *once = (OnceOnly){next, PTHREAD_MUTEX_INITIALIZER};
    return next.emit ? (Warnings){emit_if_new, once} : next;
}
