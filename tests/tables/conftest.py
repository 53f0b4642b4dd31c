import pytest

from rvtheory import read_table


@pytest.fixture
def read(tmp_path):
    def read(content, target="y", *args, **keywords):
        path = tmp_path / "data.csv"
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return read_table(path, target, *args, **keywords)

    return read
