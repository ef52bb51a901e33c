"""Random kernels, and a reference for them that shares no code with the compiler."""
