#include "run/budget.h"

/* Most plans stay below this, and so never wait for their turn to grow. */
enum { UNCOUNTED_BYTES = 1 << 20 };

static void resize_share(Share *share, size_t total, bool goes_on_growing) {
    Budget *budget = share->budget;
    if (!budget)
        return;
    pthread_mutex_lock(&budget->lock);
    while ((goes_on_growing && !share->is_growing && budget->has_grower) ||
           budget->left + share->held < total)
        pthread_cond_wait(&budget->changed, &budget->lock);
    budget->left = budget->left + share->held - total;
    share->held = total;
    if (share->is_growing != goes_on_growing)
        budget->has_grower = share->is_growing = goes_on_growing;
    if (!goes_on_growing)
        pthread_cond_broadcast(&budget->changed);
    pthread_mutex_unlock(&budget->lock);
}

void share_grow(Share *share, size_t total) {
    if (total > UNCOUNTED_BYTES && total > share->held)
        resize_share(share, total, true);
}

void share_settle(Share *share, size_t total) {
    resize_share(share, total, false);
}

void share_return(Share *share) {
    resize_share(share, 0, false);
}

bool share_try(Share *share, size_t total) {
    Budget *budget = share->budget;
    if (!budget)
        return true;
    pthread_mutex_lock(&budget->lock);
    bool fits = budget->left + share->held >= total;
    if (fits) {
        budget->left = budget->left + share->held - total;
        share->held = total;
    }
    pthread_mutex_unlock(&budget->lock);
    return fits;
}
