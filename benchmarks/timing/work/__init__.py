"""The work that is timed. These modules are imported only in a job's own process.

A measuring function takes the name of a case and a `Clock`, and yields a `Measurement` for each
task. The release runs `curves` and `problems` too, so they use only the public API.
"""
