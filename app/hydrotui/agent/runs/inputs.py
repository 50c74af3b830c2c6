"""Hash the files that a run reads beside its study file, so that a rerun can check them."""

import operator
from pathlib import Path

from hydrotui_engine.studies import Study
from hydrotui_engine.studies.definition.inputs import Digests


def input_digests(study: Study) -> dict[str, str]:
    """Return the SHA-256 of each file or imported set, by a name such as `initial.path = event.dat`."""
    digests = Digests()
    return {
        f"{key} = {Path(operator.attrgetter(key)(physics)).name}": digest
        for variant in study.variants
        for physics in filter(None, (variant.physics, variant.tuned_on))
        for key, digest in digests.of(physics).items()
    }
