"""What the benchmarks are built from. Each module of the folder above is one benchmark."""
