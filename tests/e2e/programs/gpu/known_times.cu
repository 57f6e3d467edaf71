// Kernels of known length and copies, timed with CUDA events. Prints what talp should find, and
// the cost of a launch, as JSON. Exits with 77 where there is no GPU.
#include <chrono>
#include <cstdio>
#include <cstdlib>
#include <cuda_runtime.h>

#include "talp.h"

static void check(cudaError_t result) {
    if (result != cudaSuccess) {
        fprintf(stderr, "%s\n", cudaGetErrorString(result));
        exit(1);
    }
}

__device__ static unsigned long long device_ns() {
    unsigned long long ns;
    asm volatile("mov.u64 %0, %%globaltimer;" : "=l"(ns));
    return ns;
}

__global__ void spin(unsigned long long ms) {
    for (unsigned long long start = device_ns(); device_ns() - start < ms * 1000000;) {
    }
}

// The region ends before its work does. Events in the default stream wait for the other streams.
template <typename Launch> static float timed(const char *region, Launch launch) {
    cudaEvent_t start, stop;
    check(cudaEventCreate(&start));
    check(cudaEventCreate(&stop));
    spin<<<1, 1>>>(50); // keeps the device busy until all is queued
    check(cudaEventRecord(start));
    talp_region_begin(region);
    launch();
    talp_region_end(region);
    check(cudaEventRecord(stop));
    check(cudaEventSynchronize(stop));
    float ms;
    check(cudaEventElapsedTime(&ms, start, stop));
    return ms;
}

static double launch_ns() {
    const int launches = 100000;
    auto start = std::chrono::steady_clock::now();
    for (int count = 0; count < launches; count++)
        spin<<<1, 1>>>(0);
    check(cudaDeviceSynchronize());
    std::chrono::duration<double, std::nano> took = std::chrono::steady_clock::now() - start;
    return took.count() / launches;
}

int main() {
    int devices = 0;
    if (cudaGetDeviceCount(&devices) != cudaSuccess || devices == 0)
        return 77;
    const size_t bytes = 256 << 20;
    void *host, *device;
    check(cudaMallocHost(&host, bytes));
    check(cudaMalloc(&device, bytes));
    cudaStream_t streams[2];
    for (cudaStream_t &stream : streams)
        check(cudaStreamCreate(&stream));
    cudaGraph_t graph;
    cudaGraphExec_t two_kernels;
    spin<<<1, 1>>>(0); // loads the kernel
    check(cudaStreamBeginCapture(streams[0], cudaStreamCaptureModeGlobal));
    spin<<<1, 1, 0, streams[0]>>>(50);
    spin<<<1, 1, 0, streams[0]>>>(50);
    check(cudaStreamEndCapture(streams[0], &graph));
    check(cudaGraphInstantiateWithFlags(&two_kernels, graph, 0));

    float kernel = timed("kernel", [] { spin<<<1, 1>>>(200); });
    float overlap = timed("overlap", [&] {
        for (cudaStream_t stream : streams)
            spin<<<1, 1, 0, stream>>>(100);
    });
    float graphed = timed("graph", [&] { check(cudaGraphLaunch(two_kernels, streams[0])); });
    float copy = timed("copy", [&] {
        for (int count = 0; count < 8; count++)
            check(cudaMemcpyAsync(device, host, bytes, cudaMemcpyHostToDevice));
    });
    printf("{\"kernel\": %f, \"overlap\": %f, \"graph\": %f, \"copy\": %f, \"launch_ns\": %f}\n",
           kernel, overlap, graphed, copy, launch_ns());
    return 0;
}
