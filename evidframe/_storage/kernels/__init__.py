"""Private storage and the kernels that the public primitives choose from."""
