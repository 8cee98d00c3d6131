/* Stands for the whole folder in a build without OpenCL, where no Device can exist. */
#include "device/device.h"

static bool refuse(const char *option, Error *error) {
    return fail(error, "%s: this build has no OpenCL", option);
}

bool device_list(void (*tell)(int number, const DeviceInfo *info), Error *error) {
    (void)tell;
    return refuse("--devices", error);
}

Device *device_open(int number, Error *error) {
    (void)number;
    refuse("--device", error);
    return NULL;
}

void device_close(Device *device) {
    (void)device;
}

Traffic device_traffic(const Device *device) {
    (void)device;
    return (Traffic){0};
}

void device_take_over(Device *device, Graph *graph, const Warnings *warnings) {
    (void)device, (void)graph, (void)warnings;
}
