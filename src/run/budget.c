#include "run/budget.h"

void budget_take(Budget *budget, size_t bytes) {
    pthread_mutex_lock(&budget->lock);
    while (budget->left < bytes)
        pthread_cond_wait(&budget->returned, &budget->lock);
    budget->left -= bytes;
    pthread_mutex_unlock(&budget->lock);
}

void budget_return(Budget *budget, size_t bytes) {
    pthread_mutex_lock(&budget->lock);
    budget->left += bytes;
    pthread_cond_broadcast(&budget->returned);
    pthread_mutex_unlock(&budget->lock);
}
