/* Memory, transfers and calls. */
#include "device/opencl/opencl.h"

static DeviceLane *free_lane(Device *device) {
    for (DeviceLane *lane = device->lanes; lane < device->lanes + DEVICE_LANES; lane++)
        if (!lane->is_taken)
            return lane;
    return NULL;
}

DeviceLane *lane_take(Device *device, size_t bytes, Error *error) {
    DeviceLane *lane;
    pthread_mutex_lock(&device->lock);
    while (!(lane = free_lane(device)))
        pthread_cond_wait(&device->lane_returned, &device->lock);
    lane->is_taken = true;
    pthread_mutex_unlock(&device->lock);
    if (bytes <= lane->bytes)
        return lane;

    cl_int status;
    if (lane->memory)
        device->cl->clReleaseMemObject(lane->memory);
    lane->memory = device->cl->clCreateBuffer(device->context, CL_MEM_READ_WRITE, bytes, NULL, &status);
    lane->bytes = lane->memory ? bytes : 0;
    if (opencl_did(device, status, "allocate memory", error))
        return lane;
    lane_return(lane);
    return NULL;
}

static void forget_last_call(DeviceLane *lane) {
    if (lane->last_call)
        lane->device->cl->clReleaseEvent(lane->last_call);
    lane->last_call = NULL;
}

void lane_return(DeviceLane *lane) {
    Device *device = lane->device;
    device->cl->clFinish(lane->queue);
    forget_last_call(lane);
    pthread_mutex_lock(&device->lock);
    lane->is_taken = false;
    pthread_cond_signal(&device->lane_returned);
    pthread_mutex_unlock(&device->lock);
}

void *lane_map(DeviceLane *lane, size_t at, size_t bytes, bool to_write, Error *error) {
    Device *device = lane->device;
    if (lane->last_call &&
        !opencl_did(device, device->cl->clWaitForEvents(1, &lane->last_call), "compute", error))
        return NULL;
    cl_int status;
    void *mapped = device->cl->clEnqueueMapBuffer(lane->queue, lane->memory, CL_TRUE,
                                                  to_write ? CL_MAP_WRITE_INVALIDATE_REGION : CL_MAP_READ, at,
                                                  bytes, 0, NULL, NULL, &status);
    *(to_write ? &device->to_device : &device->from_device) += bytes;
    return opencl_did(device, status, to_write ? "take samples" : "give samples back", error) ? mapped : NULL;
}

bool lane_unmap(DeviceLane *lane, void *mapped, Error *error) {
    cl_int status =
        lane->device->cl->clEnqueueUnmapMemObject(lane->queue, lane->memory, mapped, 0, NULL, NULL);
    return opencl_did(lane->device, status, "move samples", error);
}

bool lane_call(DeviceLane *lane, DeviceProgram *program, int header, size_t groups, Error *error) {
    const OpenCl *cl = lane->device->cl;
    const int *group = lane->device->limits.group;
    const size_t local[] = {(size_t)group[0], (size_t)group[1]}, global[] = {local[0] * groups, local[1]};
    forget_last_call(lane);
    pthread_mutex_lock(&program->lock);
    cl_int status = cl->clSetKernelArg(program->kernel, 2, sizeof header, &header);
    for (cl_uint i = 0; i < 2 && status == CL_SUCCESS; i++)
        status = cl->clSetKernelArg(program->kernel, i, sizeof lane->memory, &lane->memory);
    if (status == CL_SUCCESS)
        status = cl->clEnqueueNDRangeKernel(lane->queue, program->kernel, 2, NULL, global, local, 0, NULL,
                                            &lane->last_call);
    pthread_mutex_unlock(&program->lock);
    return opencl_did(lane->device, status, "start a kernel", error);
}
