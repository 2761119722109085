import pytest

from sasi.errors import SasiError
from sasi.features.encoder import load_encoder


@pytest.fixture(scope="session")
def encoder(private_cache):
    """The default one: the starter's statistics are shipped for no other."""
    try:
        return load_encoder()
    except SasiError as error:
        pytest.skip(f"the default encoder is not to be had: {error}")
