from .api.data import extract as extract
from .api.data import frames as frames
from .api.data import inspect_note as inspect_note
from .api.data import list_features as list_features
from .api.data import scan as scan
from .api.data_sets import fetch_data_set as fetch_data_set
from .api.data_sets import list_data_sets as list_data_sets
from .api.data_sets import verify_data_set as verify_data_set
from .api.evaluation import beta_gamma_plane as beta_gamma_plane
from .api.evaluation import compare as compare
from .api.evaluation import compare_methods as compare_methods
from .api.evaluation import evaluate as evaluate
from .api.extractor import TimbreExtractor as TimbreExtractor
from .api.library import audit as audit
from .api.library import browse as browse
from .api.library import duplicates as duplicates
from .api.library import find as find
from .api.library import similar as similar
from .api.library import sort as sort
from .api.prediction import predict as predict
from .api.selection import rank as rank
from .api.selection import select as select
from .api.space import space as space
from .api.study import run_study as run_study
from .api.training import train as train
from .data.packaged import demo_notes as demo_notes
from .data.tables import read_table as read_table
from .data.tables import write_table as write_table
from .errors import DataWarning as DataWarning
from .errors import InputError as InputError
from .evaluation.models.projections import (
    LocalityPreservingProjection as LocalityPreservingProjection,
)
from .evaluation.models.rbf import RBFNetwork as RBFNetwork
from .recognition.labels.model import LabelModel as LabelModel
from .recognition.model import Model as Model
from .recognition.model import load_model as load_model
from .report.reports import Study as Study

__version__: str
