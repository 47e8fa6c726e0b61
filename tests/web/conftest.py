import pytest

from tests.web.website import website


@pytest.fixture
def web(home):
    with website(home) as web:
        yield web
