"""Workbooks, Parquet files, archives and data frames, as their own libraries write them."""

import datetime
import sys
import zipfile

import numpy as np
import openpyxl
import pandas as pd
import pyarrow as pa
import pytest

from rvtheory import read_table

FRAME = pd.DataFrame({"a": [1.234, -0.1, 1e-300], "größe": [1, 2, 3], "y": [True, False, True]})
WRITERS = {
    "t.xlsx": lambda path: FRAME.to_excel(path, index=False),
    "index.xlsx": lambda path: FRAME.to_excel(path, startrow=2, startcol=1),
    "t.parquet": FRAME.to_parquet,
    "index.parquet": FRAME.set_axis(["p", "q", "r"]).to_parquet,
    **{f"t.csv.{ending}": FRAME.to_csv for ending in ("gz", "bz2", "xz", "zip")},
}


def contents(table):
    return table.features, table.x.tolist(), table.y.tolist()


EXPECTED = ("a", "größe"), [[1.234, 1], [-0.1, 2], [1e-300, 3]], [1, 0, 1]


@pytest.mark.parametrize("name", WRITERS)
def test_files_that_pandas_writes(tmp_path, name):
    WRITERS[name](tmp_path / name)
    assert contents(read_table(tmp_path / name, "y")) == EXPECTED


@pytest.mark.parametrize("decimal", [None, ","])
@pytest.mark.parametrize(
    "frame",
    [FRAME, FRAME.convert_dtypes(), FRAME.astype(object), FRAME.to_dict("list"), pa.table(FRAME)],
    ids=["pandas", "nullable", "objects", "dict", "arrow"],
)
def test_data_frames(frame, decimal):
    assert contents(read_table(frame, "y", decimal=decimal)) == EXPECTED


def test_a_frame_reads_back_to_the_last_bit():
    data = np.random.default_rng(0).standard_cauchy((200, 3)) * [1e-200, 1, 1e200]
    table = read_table(pd.DataFrame(data), 2)
    np.testing.assert_array_equal(np.c_[table.x, table.y], data)


def test_a_frame_has_the_problems_and_remedies_of_a_file():
    frame = FRAME.assign(
        day=pd.date_range("2020-01-01", periods=3), b=pd.array([1, None, 3]), c=[1, 2, np.nan]
    )
    with pytest.raises(ValueError, match=r"'day'.*'b'.*'c'.*--drop-text --drop-incomplete"):
        read_table(frame, "y")
    assert read_table(frame, "y", drop_text=True, drop_incomplete=True).x.tolist() == [[1.234, 1, 1, 1]]


@pytest.mark.parametrize("thing", [np.eye(2), {"a": [1], "y": [1, 2]}, {"a": 1, "y": 2}, {}, None, 3])
def test_what_is_no_table_is_refused(thing):
    with pytest.raises(ValueError, match="columns"):
        read_table(thing, "y")


@pytest.fixture
def workbook(tmp_path):
    def save(**sheets):
        book = openpyxl.Workbook()
        book.remove(book.active)
        for title, rows in sheets.items():
            page = book.create_sheet(title)
            for row in rows:
                page.append(row)
        book.save(tmp_path / "book.xlsx")
        return tmp_path / "book.xlsx"

    return save


def test_a_workbook_as_people_keep_it(workbook):
    day = datetime.date(2020, 1, 1)
    rows = [["Survey"], [], ["day", "a", "y"], [day, 1, 2.5], [day, "3", 4.5], [day, 5], ["Total", 9, 7]]
    path = workbook(about=[["y", "the yield"]], old=rows, new=[["a", "y"], [7, 8]])
    table = read_table(path, "y", drop_text=True, drop_incomplete=True)
    assert contents(table) == (("a",), [[1], [3]], [2.5, 4.5])
    assert "sheet 'old'" in table.notes[0]
    assert table.notes[-1].endswith("incomplete: row 6")
    assert read_table(path, "y", sheet="new").y.tolist() == [8]
    with pytest.raises(ValueError, match="did you mean 'new'"):
        read_table(path, "y", sheet="neww")


def test_text_in_a_workbook_cannot_change_what_its_numbers_mean(workbook):
    path = workbook(one=[["a", "y"], [1.234, "1.000,5"]])
    with pytest.raises(ValueError, match="decimal comma"):
        read_table(path, "y")
    assert contents(read_table(path, "y", decimal=","))[1:] == ([[1.234]], [1000.5])


@pytest.mark.parametrize(("name", "module"), [("t.xlsx", "openpyxl"), ("t.parquet", "pyarrow.parquet")])
def test_without_the_extra_the_message_names_it(tmp_path, monkeypatch, name, module):
    WRITERS[name](tmp_path / name)
    monkeypatch.setitem(sys.modules, module, None)
    with pytest.raises(ValueError, match="`tables` extra"):
        read_table(tmp_path / name, "y")


def test_an_archive_of_two_tables_is_refused(tmp_path):
    with zipfile.ZipFile(tmp_path / "t.zip", "w") as archive:
        for name in "ab":
            archive.writestr(f"{name}.csv", "a,y\n1,2\n")
    with pytest.raises(ValueError, match="2 files"):
        read_table(tmp_path / "t.zip", "y")


def test_a_row_of_formulas_without_values_is_reported(tmp_path):
    book = openpyxl.Workbook()
    for row in (["a", "y"], [1, 2], [], [2, 3], ["=A2+1", "=B2+1"], [5, 5]):
        book.active.append(row)
    book.save(tmp_path / "t.xlsx")
    table = read_table(tmp_path / "t.xlsx", "y")
    assert table.y.tolist() == [2, 3, 5] and "left out row 5, whose formulas" in " ".join(table.notes)


def test_a_total_above_the_data_is_pointed_out(tmp_path):
    (tmp_path / "t.csv").write_text("id,a,y\nTotal,6,15\np,1,2\nq,2,4\nr,3,9\n")
    assert "row 2 is labelled 'Total'" in " ".join(read_table(tmp_path / "t.csv", "y", drop_text=True).notes)


@pytest.mark.parametrize("index", [["id"], ["id", "wave"]])
def test_a_named_index_in_parquet_is_no_feature_unless_it_is_asked_for(tmp_path, index):
    labelled = FRAME.assign(**{name: [107, 101, 140] for name in index}).set_index(index)
    labelled.to_parquet(path := tmp_path / "t.parquet")
    table = read_table(path, "y")
    assert contents(table) == EXPECTED and "index: id" in table.notes[0]
    assert read_table(path, "y", features=["id"]).x.ravel().tolist() == [107, 101, 140]


def test_ditto_marks_that_join_two_rows_are_pointed_out(tmp_path):
    (path := tmp_path / "t.csv").write_text('site,a,y\nOslo,1,7\n",2,4\n",3,9\nRome,5,1\nBern,8,2\n')
    assert "over the next line in row 3" in str(read_table(path, "y", drop_text=True).notes)
