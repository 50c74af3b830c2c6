"""What a study's folder keeps of its tune."""

import pytest

from hydrotui_engine import InputError, studies
from hydrotui_engine.reporting.methods import methods
from hydrotui_engine.studies.output.report import gather_findings
from hydrotui_engine.tunes import library

STUDY = "format = 2\nevents = 3\n[variants.fitted]\n[variants.thick]\nhydro.shear.minimum = 0.3\n"


@pytest.mark.slow
def test_a_folder_names_its_tune_and_keeps_it_under_a_later_default(fake, monkeypatch):
    first = library.DEFAULTS[0]
    fake.run(STUDY)
    monkeypatch.setattr(library, "DEFAULTS", ("plain",))
    results = fake.folder.results()
    assert [each["tune"]["changed"] for each in results["variants"].values()] == [[], ["hydro.shear.minimum"]]
    assert f"thick: The study departs from {first} in hydro.shear.minimum." in results["notes"]
    assert any(f"The tune is {first}, fitted to" in each for each in methods(gather_findings(fake.folder, (), None)))
    with pytest.raises(InputError, match=f'tune was "{first}" and is now "plain"'):
        fake.run(STUDY)
    assert studies.run(studies.load_study(fake.folder.study_file, ["events=4"]), fake.out, 1).events.done == 8
    assert fake.indices == [3, 3]
