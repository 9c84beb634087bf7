import numpy as np
import pytest
from sklearn.datasets import make_classification

from instrumentfs.models.classifiers import make_classifier
from instrumentfs.models.perceptron import Perceptron


@pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")
@pytest.mark.parametrize(("n_rows", "n_classes"), [(12, 2), (450, 2), (200, 3), (601, 7)])
def test_it_learns_what_scikit_learns_perceptron_does(n_rows, n_classes):
    X, y = make_classification(n_rows, 9, n_informative=5, n_classes=n_classes, random_state=0)
    y = 3 * y + 1  # a training fold may lack a class
    ours, theirs = Perceptron(n_rows).fit(X, y), make_classifier("mlp", n_rows).fit(X, y)
    np.testing.assert_allclose(ours.predict_proba(X), theirs.predict_proba(X), atol=1e-8)
    np.testing.assert_array_equal(ours.predict(X), theirs.predict(X))
