"""Compiling row functions, keeping them on disk and running them on a device."""
