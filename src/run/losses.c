#include "run/losses.h"

typedef enum { PASSES, WARNS, FAILS } Verdict;

/* While the original stays, most losses only deserve a word. Once it is replaced they cannot be undone, so
 * only those that the command asks for are accepted. */
static Verdict verdict_on(LossKind kind, LossRules rules) {
    Verdict unasked = rules.replaces ? FAILS : WARNS;
    switch (kind) {
    case LOSS_OF_NOTES:
        return rules.strips ? PASSES : unasked;
    case LOSS_OF_EXTRAS:
        return rules.strips ? WARNS : unasked;
    case LOSS_OF_CONTENT:
        return unasked;
    case LOSS_OF_ANIMATION:
        return rules.wants_first_frame && !rules.replaces ? PASSES : FAILS;
    case LOSS_OF_QUALITY:
    case LOSS_OF_SERIES:
        return rules.replaces ? FAILS : PASSES;
    case LOSS_OF_MEANING:
        return FAILS;
    }
    return FAILS;
}

static const char *usual_way_out(LossKind kind, LossRules rules) {
    if (kind == LOSS_OF_NOTES || kind == LOSS_OF_EXTRAS)
        return "give --strip to drop it, or write another file with -o or -O";
    if (rules.replaces)
        return "write another file with -o or -O";
    return kind == LOSS_OF_ANIMATION ? "start the pipeline with `page 0` to take the first" : "write a TIFF";
}

static void judge_loss(void *context, const Loss *loss) {
    LossJudge *judge = context;
    Verdict verdict = verdict_on(loss->kind, judge->rules);
    if (verdict == WARNS)
        warning(&judge->warnings, "%s: dropped %s%s%s", loss->file, loss->what, loss->way_out ? "; " : "",
                loss->way_out ? loss->way_out : "");
    if (verdict != FAILS)
        return;
    pthread_mutex_lock(&judge->lock);
    fail(&judge->refusal, "%s: %s would lose %s; %s", loss->file,
         judge->rules.replaces ? "replacing it" : "the result", loss->what,
         loss->way_out ? loss->way_out : usual_way_out(loss->kind, judge->rules));
    pthread_mutex_unlock(&judge->lock);
}

Losses loss_judge_start(LossJudge *judge, LossRules rules, Warnings warnings) {
    *judge = (LossJudge){rules, warnings, PTHREAD_MUTEX_INITIALIZER};
    return (Losses){judge_loss, judge};
}

bool loss_judge_accepts(LossJudge *judge, Error *error) {
    pthread_mutex_lock(&judge->lock);
    bool accepts = !judge->refusal.failed || fail_like(error, &judge->refusal);
    pthread_mutex_unlock(&judge->lock);
    return accepts;
}
