/* Makes the kernels of CUB that compare.py reads. It is never run. */
#include <cub/device/device_radix_sort.cuh>
#include <cub/device/device_reduce.cuh>
#include <cub/device/device_scan.cuh>
#include <cub/device/device_select.cuh>

struct IsNotZero {
    __device__ bool operator()(int x) const
    {
        return x != 0;
    }
};

/* A count of 32 bits gives CUB its fastest kernels, as in the benchmark. */
void instantiate(size_t bytes, int count, int *ints, float *floats, unsigned *keys, uint64_t *kept)
{
    cub::DeviceReduce::Sum(nullptr, bytes, ints, ints, count);
    cub::DeviceReduce::Sum(nullptr, bytes, floats, floats, count);
    cub::DeviceScan::InclusiveSum(nullptr, bytes, ints, ints, count);
    cub::DeviceScan::InclusiveSum(nullptr, bytes, floats, floats, count);
    cub::DeviceSelect::If(nullptr, bytes, ints, ints, kept, count, IsNotZero());
    cub::DeviceSelect::Unique(nullptr, bytes, ints, ints, kept, count);
    cub::DeviceRadixSort::SortKeys(nullptr, bytes, keys, keys, count);
}
