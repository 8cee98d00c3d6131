/* The OpenCL back end. Nothing is loaded until a device is listed or opened. */
#pragma once

#include "engine/graph.h"

typedef struct Device Device;

enum { FIRST_GPU = -1 };

typedef struct {
    char name[128], platform[128];
    const char *type; /* "GPU", "CPU" or "other" */
    uint64_t memory;
} DeviceInfo;

typedef struct {
    uint64_t to_device, from_device; /* bytes */
} Traffic;

/* False if there is none. */
bool device_list(void (*tell)(int number, const DeviceInfo *info), Error *error);
/* By its number in that list, or FIRST_GPU. It serves any number of graphs at once. NULL on failure. */
Device *device_open(int number, Error *error);
void device_close(Device *device);            /* accepts NULL */
Traffic device_traffic(const Device *device); /* so far */

/* Gives the device every node that it can compute, and warns of those that it has no room for. */
void device_take_over(Device *device, Graph *graph, const Warnings *warnings);
