import pytest

# So that an assert in a helper shows its values too, as one in a test does.
pytest.register_assert_rewrite(
    "scripts.rigs", "tests.habits", "tests.hardware", "tests.helpers", "tests.store", "tests.web"
)
