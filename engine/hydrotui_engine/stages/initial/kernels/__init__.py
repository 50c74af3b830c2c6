import hydrotui_engine.kernels  # noqa: F401 (sets Taichi's environment before this stage's kernels import it)
