"""The benchmarks that bench/run and bench/publish drive."""
