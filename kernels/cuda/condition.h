/* Gives a conditional node of a task graph its value. With a size of 0 that is false. */

extern "C" __global__ void __launch_bounds__(1)
    condition(cudaGraphConditionalHandle handle, const void *element, unsigned long long size)
{
    const bool holds = size == 1   ? *(const unsigned char *)element != 0
                       : size == 2 ? *(const unsigned short *)element != 0
                       : size == 4 ? *(const unsigned *)element != 0
                                   : size == 8 && *(const unsigned long long *)element != 0;
    cudaGraphSetConditional(handle, holds);
}
