from contextlib import contextmanager

import pytest


@pytest.fixture
def refuses():
    """The block must fail with that error and those words, and write nothing."""

    @contextmanager
    def check(clone, error, words):
        tip = clone.api().store.tips()[0]
        with pytest.raises(error, match=words):
            yield
        assert clone.api().store.tips()[0] == tip

    return check
