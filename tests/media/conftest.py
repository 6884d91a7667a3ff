from tests.files.conftest import engines  # noqa: F401  (the stand-in engine)
