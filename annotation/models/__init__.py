from annotation.models.corpus import Attribute, Dataset, Item, Response, Sample, System, Upload
from annotation.models.projects import Invitation, Membership, Project
from annotation.models.studies import Assignment, Judgment, Rater, Study, Unit

__all__ = [
    "Assignment",
    "Attribute",
    "Dataset",
    "Invitation",
    "Item",
    "Judgment",
    "Membership",
    "Project",
    "Rater",
    "Response",
    "Sample",
    "Study",
    "System",
    "Unit",
    "Upload",
]
