"""What the hardware changes: cores, precision, allocator, kernels, CUDA graphs, processes."""
