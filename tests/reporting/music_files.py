from hydrotui_engine.formats.music import write_music_surface
from hydrotui_engine.stages.particlization.chemistry import chemistry_of


def write_surface(surface, path):
    write_music_surface(surface, path, chemistry_of(surface, widths=False))
