#include "os/crew.h"

void crew_enter(Crew *crew) {
    pthread_mutex_lock(&crew->lock);
    crew->busy++;
    pthread_mutex_unlock(&crew->lock);
}

static void answer(Crew *crew, CrewCall *call) {
    crew->calls = call->next;
    call->is_posted = false;
    call->helpers++;
    pthread_mutex_unlock(&crew->lock);
    call->help(call->context);
    pthread_mutex_lock(&crew->lock);
    if (--call->helpers == 0)
        pthread_cond_broadcast(&crew->returned);
}

void crew_leave(Crew *crew, bool helps) {
    pthread_mutex_lock(&crew->lock);
    if (--crew->busy == 0)
        pthread_cond_broadcast(&crew->posted);
    while (helps && crew->busy > 0) {
        if (crew->calls) {
            answer(crew, crew->calls);
            continue;
        }
        crew->idle++;
        pthread_cond_wait(&crew->posted, &crew->lock);
        crew->idle--;
    }
    pthread_mutex_unlock(&crew->lock);
}

/* The link that points at `call`, or else the list's end. */
static CrewCall **link_to(Crew *crew, const CrewCall *call) {
    CrewCall **link = &crew->calls;
    while (*link && *link != call)
        link = &(*link)->next;
    return link;
}

void crew_call(Crew *crew, CrewCall *call) {
    pthread_mutex_lock(&crew->lock);
    if (!call->is_posted) {
        *link_to(crew, call) = call;
        call->next = NULL;
        call->is_posted = true;
        pthread_cond_signal(&crew->posted);
    }
    pthread_mutex_unlock(&crew->lock);
}

void crew_withdraw(Crew *crew, CrewCall *call) {
    pthread_mutex_lock(&crew->lock);
    if (call->is_posted)
        *link_to(crew, call) = call->next;
    call->is_posted = false;
    while (call->helpers > 0)
        pthread_cond_wait(&crew->returned, &crew->lock);
    pthread_mutex_unlock(&crew->lock);
}
