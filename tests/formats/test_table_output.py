import numpy as np

from facetsense.formats import tables


def test_formulas_stay_text(tmp_path):
    tables.write_matrix(tmp_path / "out.csv", -np.ones((2, 1)), ["=SUM(A1)", "001"], ["@x"])
    assert (tmp_path / "out.csv").read_text() == "name,'@x\n'=SUM(A1),-1.0\n001,-1.0\n"
