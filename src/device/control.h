/* What the host tells the device of one box: data, tables and headers, and the calls that read them. */
#pragma once

#include "device/island.h"

typedef struct {
    DeviceProgram *program;
    int header;
    size_t groups;
} Call;

typedef struct {
    const Island *island;
    int box[AXIS_COUNT];
    int *words; /* the start of the lane's memory */
    int end;    /* of the words so far */
    Call *calls;
    int call_count;
} Control;

/* Fills `words` and `calls`. */
void control_write(Control *control);
/* Returns the place of `count` more words. */
int control_reserve(Control *control, size_t count);
void control_call(Control *control, DeviceProgram *program, const Header *header, size_t groups);

static inline Range box_range(const Control *control, Axis axis, int value) {
    return value_range(control->island, axis, control->box[axis], value);
}

static inline int place_of(size_t at) {
    return (int)(at / WORD);
}
