"""The rules. Nothing here does I/O or reads a clock: time and all that was observed come as arguments.

The protocol is in `review`, `conditions`, `eisv`, `knowledge`, `agents` and `events`. The watch on the work is
in `shell`, `gate`, `observation`, `detectors` and `masking`.
"""
