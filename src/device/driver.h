/* What the back end needs of OpenCL, whose own interface stays behind this one. */
#pragma once

#include "device/device.h"

/* While one lane computes, the other can move samples. */
enum { DEVICE_LANES = 2 };

typedef struct {
    int group[2];       /* work items across and down */
    size_t local_bytes; /* of a work-group */
    size_t lane_bytes;  /* the most that a lane can hold */
} DeviceLimits;

const DeviceInfo *device_info(const Device *device);
const DeviceLimits *device_limits(const Device *device);

/* One kernel, of the form that programs/common.cl gives. */
typedef struct DeviceProgram DeviceProgram;

/* Equal texts give the same one, which is compiled at its first call. NULL when memory runs out. */
DeviceProgram *device_program(Device *device, const char *text);
bool device_compile(Device *device, DeviceProgram *program, Error *error);

/* A queue of work, and the one block of memory that it works in. */
typedef struct DeviceLane DeviceLane;

/* Waits for a free one. NULL on failure. */
DeviceLane *lane_take(Device *device, size_t bytes, Error *error);
void lane_return(DeviceLane *lane);
/* Waits for the work so far, and shows a part of the memory until lane_unmap(). NULL on failure. */
void *lane_map(DeviceLane *lane, size_t at, size_t bytes, bool to_write, Error *error);
bool lane_unmap(DeviceLane *lane, void *mapped, Error *error);
/* `program` must be compiled. `header` is where its Header lies, in words. */
bool lane_call(DeviceLane *lane, DeviceProgram *program, int header, size_t groups, Error *error);
