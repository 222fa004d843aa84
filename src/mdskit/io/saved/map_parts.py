"""Each kind of map, and its figures. A subclass comes before its base."""

from mdskit.io.saved.part import Part
from mdskit.results.diagnosis.base import Diagnosis, SavedDiagnosis
from mdskit.results.map import Map
from mdskit.results.spectrum import SavedSpectrum, Spectrum
from mdskit.results.subjects_map import SubjectsMap
from mdskit.results.unfolding_map import UnfoldingMap

_FIELDS = (
    "method coords labels settings converged n_iter approximate starts agreement notes warnings "
    "aligned similarity diagnosis eigen placer"
)
RENAMED = {
    "labels": "given_ids",
    "column_labels": "given_column_ids",
    "diagnosis": "_diagnosis",
    "placer": "_placer",
}


def _is_sound(m: Map) -> bool:
    placeable = m._placer is None or m._placer.anchor_coords.shape[1] == m.dims
    return m.coords.ndim == 2 and len(m.ids) == len(m) == len(m.point_stress) and placeable


def _subjects_are_sound(m: SubjectsMap) -> bool:
    return _is_sound(m) and all(own.anchor_map.T.shape == m.coords.shape for own in m.subject_rules)


MAP_PARTS = {
    "subjects_map": Part(
        SubjectsMap,
        f"{_FIELDS} subjects subject_weights subject_stress subject_rules",
        renamed=RENAMED,
        is_sound=_subjects_are_sound,
    ),
    "unfolding_map": Part(
        UnfoldingMap,
        f"{_FIELDS} row_count column_labels penalized_stress table disparities",
        renamed=RENAMED,
        is_sound=_is_sound,
    ),
    "map": Part(Map, _FIELDS, renamed=RENAMED, is_sound=_is_sound),
    "diagnosis": Part(
        Diagnosis, "stress point_stress linear_fit estimated", loaded_as=SavedDiagnosis
    ),
    "spectrum": Part(Spectrum, "leading positive_sum estimated", loaded_as=SavedSpectrum),
}
