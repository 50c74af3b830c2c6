"""The Taichi kernels of this stage."""

import hydrotui_engine.kernels  # noqa: F401 (sets Taichi's environment before it is imported)
