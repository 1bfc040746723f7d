"""The parts of speeds.py. benchmarks/README.md says what each does, and how to add a case."""
