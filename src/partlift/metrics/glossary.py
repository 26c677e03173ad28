"""What each figure means, in a line."""

from partlift.metrics.rules import Figures

_MEANINGS = {
    "objects": "objects scored with their boxes given",
    "missing": "of them without a result",
    "pck10_visible": "% of visible landmarks within a tenth of the box's longer side",
    "pck05_visible": "% within a twentieth",
    "pck10_hidden": "% of hidden landmarks within a tenth",
    "pck05_hidden": "% within a twentieth",
    "pck10_all": "% of all labelled landmarks within a tenth",
    "pck05_all": "% within a twentieth",
    "pck15_of_root_area": "% within 0.15 of the root of the box's area",
    "sigma_coverage90": "% within the 90% circle of their sigma; 90 is honest",
    "visibility": "% rightly called visible or hidden",
    "viewpoint_median": "degrees, allowing one turn of the object frame for the set",
    "viewpoint_within30": "% of viewpoints within 30 degrees",
    "viewpoint_within10": "% within 10 degrees",
    "viewpoint_median_unaligned": "degrees, in the object frame as it is",
    "position_error_median": "% of the true distance; needs --size",
    "objects_to_find": "objects scored in whole photos",
    "ap50": "average precision at an overlap of 0.5",
    "calibration_error": "mean gap between a score and how often it is right",
    "avp30": "average precision with the viewpoint also within 30 degrees",
    "photos": "photos of this category",
    "category": "% of them whose best result has the right category",
    "eight_views": "% within 22.5 degrees of azimuth, allowing one zero and direction",
    "azimuth_median": "degrees",
    "azimuth_mean": "degrees",
    "pck10_all_of_found": "% of the found objects' landmarks within a tenth",
}


def described(figures: Figures) -> list[tuple[str, float, str]]:
    """Each figure's name, value and meaning."""
    return [(name, value, _MEANINGS[name]) for name, value in figures.items()]
