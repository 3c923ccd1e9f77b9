"""The compiled engine behind `train`.

`vectors` is a small language for writing LLVM code, in which `functions` writes the activations and
`program` the descent. `loading` compiles that and caches it; `driver` lays out the arrays and runs
the threads.

It uses llvmlite, Numba's code generator, directly. Register tiles need explicit vector types, which
Numba lacks; and without Numba's type inference and thread pool, compiling is quicker and the code
is safe to call from any thread and after a fork.
"""
