/* GNU make's jobserver. A process may run one thread for free, and one more for each token that it holds. */
#pragma once

#include <stdbool.h>

typedef enum {
    JOBSERVER_NONE,
    JOBSERVER_JOINED,
    JOBSERVER_WITHHELD, /* make runs jobs in parallel, but keeps its pipe from this one */
} JobserverState;

/* Call before any file is opened, which could take the number of a descriptor that make closed. */
void jobserver_join(void);
JobserverState jobserver_state(void);

/* Takes what tokens are free, without waiting, until it holds `most`. Returns how many it holds. */
int jobserver_take(int most);
bool jobserver_has_spare(void);
void jobserver_return_all(void);
/* For a signal handler that will end the process: returns all tokens, and lets no thread take another. */
void jobserver_abandon(void);
