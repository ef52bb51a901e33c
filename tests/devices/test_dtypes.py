"""The table of types agrees with NumPy."""

import ml_dtypes
import numpy as np
import pytest

from anydevice.devices.dtypes import DTYPES


@pytest.mark.parametrize("dtype", DTYPES.values(), ids=DTYPES)
def test_a_row_is_as_numpy_has_it(dtype):
    theirs = np.dtype(dtype.name)
    assert (dtype.itemsize, dtype.kind) == (
        theirs.itemsize,
        dict(b="bool", i="signed", u="unsigned", f="float", V="float")[theirs.kind],
    )
    if dtype.kind != "bool":
        ends = ml_dtypes.finfo(theirs) if dtype.is_float else np.iinfo(theirs)
        assert [dtype.least, dtype.most] == np.array([ends.min, ends.max], theirs).tolist()
