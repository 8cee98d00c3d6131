/* Starts threads. A whole job can take less than a scheduler tick or two, so how they start matters.
 *
 * The thread that forms an OpenMP team must first try it out, and then wait until all its members have
 * started. So the first time, the caller leaves that to a second thread, the leader, and begins its own work
 * at once. A team ends with its leader, so a caller that comes again forms one of its own, which OpenMP
 * keeps. */
#include "os/threads.h"

#include <omp.h>
#include <pthread.h>
#include <sched.h>
#include <stdbool.h>
#include <stdlib.h>
#include <sys/resource.h>
#include <unistd.h>

#include "base/sizes.h"
#include "os/system.h"

/* Then the user binds threads to CPUs, or has said not to. The runtime may have bound this thread already. */
static bool is_binding_set(void) {
    return getenv("OMP_PROC_BIND") || getenv("OMP_PLACES") || getenv("GOMP_CPU_AFFINITY");
}

#ifdef __linux__
typedef struct {
    cpu_set_t allowed;
    int first; /* the starting thread's CPU, or -1 to leave the choice to the kernel */
} StartingCpus;

int threads_allowed_cpus(void) {
    cpu_set_t set;
    return !is_binding_set() && sched_getaffinity(0, sizeof set, &set) == 0 ? CPU_COUNT(&set)
                                                                            : omp_get_num_procs();
}

/* In a virtual machine Linux often leaves two busy threads on one CPU for tens of milliseconds, beside an
 * idle one. With as many threads as CPUs there is only one sensible way to share them, so it is taken at
 * once. A niced thread would wait long on a busy CPU. */
static StartingCpus find_cpus(int threads) {
    StartingCpus cpus = {.first = -1};
    if (!is_binding_set() && getpriority(PRIO_PROCESS, 0) <= 0 &&
        sched_getaffinity(0, sizeof cpus.allowed, &cpus.allowed) == 0 && CPU_COUNT(&cpus.allowed) == threads)
        cpus.first = sched_getcpu();
    return cpus;
}

static cpu_set_t own_cpu(const StartingCpus *cpus, int thread) {
    int cpu = cpus->first;
    for (int passed = 0; passed < thread; passed += CPU_ISSET(cpu, &cpus->allowed) != 0)
        cpu = (cpu + 1) % CPU_SETSIZE;
    cpu_set_t own;
    CPU_ZERO(&own);
    CPU_SET(cpu, &own);
    return own;
}

/* Set while a thread works in a team whose threads have a CPU each. */
static _Thread_local struct {
    const cpu_set_t *allowed; /* or NULL */
    cpu_set_t own;
} home;

/* The thread is not left pinned, since it then could not finish its task elsewhere while another program
 * keeps its CPU busy. */
void threads_return_home(void) {
    if (!home.allowed || CPU_ISSET(sched_getcpu(), &home.own))
        return;
    sched_setaffinity(0, sizeof home.own, &home.own);
    sched_setaffinity(0, sizeof *home.allowed, home.allowed);
}

static void move_in(const StartingCpus *cpus, int thread) {
    if (cpus->first < 0)
        return;
    home.allowed = &cpus->allowed;
    home.own = own_cpu(cpus, thread);
    /* A member may have been born in the moment that its leader was pinned. */
    sched_setaffinity(0, sizeof cpus->allowed, &cpus->allowed);
    threads_return_home();
}

static void move_out(void) {
    home.allowed = NULL;
}

/* Behind its busy creator, a new thread would wait long for the chance to move itself. */
static void send_to_own_cpu(const StartingCpus *cpus, pthread_t created, int thread) {
    if (cpus->first < 0)
        return;
    cpu_set_t own = own_cpu(cpus, thread);
    pthread_setaffinity_np(created, sizeof own, &own);
    pthread_setaffinity_np(created, sizeof cpus->allowed, &cpus->allowed);
}
#else
typedef int StartingCpus;
#define find_cpus(threads) 0
#define move_in(cpus, thread) (void)(cpus)
#define move_out()
#define send_to_own_cpu(cpus, created, thread) (void)(cpus)

int threads_allowed_cpus(void) {
    return omp_get_num_procs();
}

void threads_return_home(void) {
}
#endif

typedef struct {
    void (*run)(void *context, int thread);
    void *context;
    int first, end; /* the numbers of its threads; `end` falls if the system will not start them all */
    int cpu_count;
    StartingCpus cpus;
} Team;

/* A waiting OpenMP thread spins for milliseconds, on the CPU that the thread it waits for may need. libgomp
 * has no call to stop that, but it sleeps instead once a team outnumbers the CPUs. Extra members are idle.
 */
static int members_that_sleep(const Team *team) {
#ifdef KMP_VERSION_MAJOR
    kmp_set_blocktime(0);
#else
    if (team->end >= team->cpu_count && omp_get_proc_bind() == omp_proc_bind_false)
        return int_max(team->end - team->first, team->cpu_count + 1);
#endif
    return team->end - team->first;
}

static void *wait_at(void *gate) {
    pthread_mutex_lock(gate);
    pthread_mutex_unlock(gate);
    return NULL;
}

static int count_startable(int wanted) {
    pthread_mutex_t gate = PTHREAD_MUTEX_INITIALIZER;
    pthread_t *started = calloc((size_t)wanted, sizeof *started);
    int count = 0;
    pthread_mutex_lock(&gate);
    while (started && count < wanted && pthread_create(&started[count], NULL, wait_at, &gate) == 0)
        count++;
    pthread_mutex_unlock(&gate);
    for (int i = 0; i < count; i++)
        pthread_join(started[i], NULL);
    free(started);
    return count;
}

/* OpenMP ends the process if it cannot start a thread, so a larger team than before is tried out first. Near
 * a limit, half is left for the work's own memory and for threads that are still on their way out. */
static int affordable_team(int wanted) {
    static _Thread_local int proven = 1;
    static _Thread_local bool is_at_limit;
    if (wanted > proven && !is_at_limit) {
        int more = wanted - proven, startable = count_startable(more + 1);
        is_at_limit = startable <= more;
        proven += is_at_limit ? startable / 2 : more;
    }
    return int_min(wanted, proven);
}

static void work_in(const Team *team, int thread) {
    move_in(&team->cpus, thread);
    team->run(team->context, thread);
    move_out();
}

static void *lead(void *argument) {
    Team *team = argument;
    int members = team->end - team->first > 1 ? affordable_team(members_that_sleep(team)) : 1;
    if (members == 1) {
        work_in(team, team->first);
    } else {
#pragma omp parallel num_threads(members)
        {
            int thread = team->first + omp_get_thread_num();
            if (thread == team->first)
                members = omp_get_num_threads();
            if (thread < team->end)
                work_in(team, thread);
        }
    }
    team->end = int_min(team->end, team->first + members);
    return NULL;
}

int threads_run(int threads, void (*run)(void *context, int thread), void *context) {
    if (threads == 1) {
        run(context, 0);
        return 1;
    }
    Team team = {run, context, 1, threads, threads_allowed_cpus(), find_cpus(threads)};
    static _Thread_local bool has_come_before;
    /* OpenMP binds only the members of a team, and only they are tried out first. */
    bool caller_must_lead = has_come_before || is_binding_set() || !system_has_addresses_to_spare();
    has_come_before = true;
    pthread_t leader;
    if (caller_must_lead || pthread_create(&leader, NULL, lead, &team) != 0) {
        team.first = 0;
        lead(&team);
        return team.end;
    }
    send_to_own_cpu(&team.cpus, leader, 1);
    work_in(&team, 0);
    pthread_join(leader, NULL);
    return team.end;
}

void threads_lock(pthread_mutex_t *lock) {
    enum { TRIES = 2000 }; /* about as long as sleeping and waking take */
    for (int i = 0; i < TRIES; i++)
        if (pthread_mutex_trylock(lock) == 0)
            return;
    pthread_mutex_lock(lock);
}
