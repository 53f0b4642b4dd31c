"""The table reader, on one table saved in many ways and on files that it must refuse."""

import bz2
import gzip
import lzma

import numpy as np
import pytest

from rvtheory import read_table
from rvtheory._tables import delimited, source

CLEAN = "age,größe,y\n59,-0.25,1250.5\n48,21.625,3\n72,1e-3,-7\n"
X, Y = [[59, -0.25], [48, 21.625], [72, 0.001]], [1250.5, 3, -7]
GERMAN = CLEAN.replace(",", ";").replace(".", ",")


def each_line(form, text=CLEAN):
    return "".join(form(j, line) + "\n" for j, line in enumerate(text.splitlines()))


FORMS = {
    "clean": (CLEAN, None),
    "semicolons": (CLEAN.replace(",", ";"), None),
    "tabs": (CLEAN.replace(",", "\t"), None),
    "bars": (CLEAN.replace(",", " | "), None),
    "spaces": (CLEAN.replace(",", "   "), None),
    "decimal commas": (GERMAN, "decimal"),
    "quoted decimal commas": (each_line(lambda j, s: '"' + s.replace(";", '","') + '"', GERMAN), "decimal"),
    "sep line": ("sep=;\r\n" + GERMAN, "decimal"),
    **{
        name: (CLEAN.encode(name), None)
        for name in ("utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32")
    },
    "cp1252": (CLEAN.encode("cp1252"), "Windows-1252"),
    "cp1252 beyond Latin-1": (CLEAN.replace(",-", ",–").encode("cp1252"), "Windows-1252"),
    "decomposed accent": (CLEAN.replace("ö", "o\u0308"), None),
    "crlf": (CLEAN.replace("\n", "\r\n"), None),
    "cr": (CLEAN.replace("\n", "\r"), None),
    "blank rows": ("\n" + CLEAN.replace("\n", "\n,,\n \n"), None),
    "title": ("Survey of y, 2020\n\n" + CLEAN, "Survey of y"),
    "title naming the target": ("Target,y,\nRows,3,\n" + CLEAN, "skipped row 1 ('Target,y') and 1 more"),
    "title with commas over semicolons": ("age, size, y\n" + GERMAN, "skipped row 1"),
    "padding": (CLEAN.replace(",", "\u00a0, "), None),
    "trailing delimiters": (CLEAN.replace("\n", ",,\n"), None),
    "trailing delimiters in the data": (each_line(lambda j, s: s + "," * bool(j)), None),
    "blank first column": (each_line(lambda j, s: "," + s), None),
    "unicode minus": (CLEAN.replace(",-", ",−"), None),
    "thousands commas": (CLEAN.replace("1250.5", '"1,250.5"'), "thousands"),
    "thousands points": (GERMAN.replace("1250,5", "1.250,5"), "thousands"),
    "thousands spaces": (GERMAN.replace("1250,5", "1\u202f250,5"), "decimal"),
    "thousands apostrophes": (CLEAN.replace("1250.5", "1'250.5"), None),
    "pandas index": (each_line(lambda j, s: f"{j or ''},{s}"), "index"),
    "pandas index saved twice": (each_line(lambda j, s: f"{j or ''},{j or 'Unnamed: 0'},{s}"), "column 2"),
    "R row numbers": (each_line(lambda j, s: f'"{j}",{s}' if j else s), "index"),
    "R row numbers, unquoted": (each_line(lambda j, s: f"{j},{s}" if j else s), "index"),
    "tabs over tabs and spaces": (
        each_line(lambda j, s: s.replace(",", "\t" if not j else "  ", 1).replace(",", "\t")),
        "",
    ),
    "tabs over runs of tabs": (each_line(lambda j, s: s.replace(",", "\t" * (1 + j % 2))), ""),
    "spaces over tabs": (each_line(lambda j, s: s.replace(",", "\t" if j else " ")), None),
    "closing comment": (CLEAN + "# saved on 3 May, by hand\n", "1 row of comment (row 5)"),
    "comments throughout": (CLEAN.replace("\n", "\n#note\n# 1,2,3\n"), "8 rows of comment"),
    "closing prose": (CLEAN + "\nSource: a survey,,\n(3 rows in all)\n", "2 rows of comment"),
    "Fortran exponents": (CLEAN.replace("1e-3", "1.0D-03").replace("59", "0.59d+2"), None),
    "gzip": (gzip.compress(GERMAN.encode("cp1252")), "Windows-1252"),
    "bzip2": (bz2.compress(CLEAN.encode()), None),
    "xz": (lzma.compress(CLEAN.encode("utf-16")), None),
    "R row names": (each_line(lambda j, s: f'"car {j}" ' * bool(j) + s.replace(",", " ")), "index"),
}


@pytest.mark.parametrize(("content", "note"), FORMS.values(), ids=FORMS)
def test_every_saved_form_gives_the_clean_table(read, content, note):
    table = read(content)
    assert (table.x.tolist(), table.y.tolist(), table.features, table.target) == (X, Y, ("age", "größe"), "y")
    assert not table.notes if note is None else note in " ".join(table.notes)


def test_columns_are_picked_in_the_order_given_whatever_their_case(read):
    table = read(each_line(lambda j, s: s + (',"Lee,\nBo"' if j else ",name")), " Y ", ["GRÖSSE", "age"])
    assert table.x.tolist() == [row[::-1] for row in X]
    assert table.notes == ("left out 1 column not in --features: name",)


def test_an_exact_name_wins_over_another_case(read):
    assert read("Y,y\n1,2\n").y.tolist() == [2]


@pytest.mark.parametrize(
    ("content", "decimal", "expected"),
    [
        ("a;y\n1;1,234\n", ",", 1.234),
        ("a;y\n1;1,234\n", ".", 1234),
        ("a;y\n0,5;1.234\n", ",", 1234),
        ("a,y\n1,1.234\n", None, 1.234),
        ('a,y\n0.5,"1,234"\n', None, 1234),
        ("a;y\n0,5;1,234\n", None, 1.234),
        ("a;y\n1.000,5;1.234\n", None, 1234),
    ],
)
def test_the_option_or_other_cells_settle_a_separator(read, content, decimal, expected):
    assert read(content, decimal=decimal).y.tolist() == [expected]


@pytest.mark.parametrize("delimiter", [",", " "])
def test_numpy_savetxt_round_trips_exactly_across_blocks(tmp_path, monkeypatch, delimiter):
    monkeypatch.setattr(delimited, "_BLOCK", 1)
    data = np.random.default_rng(0).standard_cauchy((350, 3))
    np.savetxt(tmp_path / "t.txt", data, delimiter=delimiter, header=delimiter.join("yab"))
    table = read_table(tmp_path / "t.txt", "y")
    np.testing.assert_array_equal(np.c_[table.y, table.x], data)


def test_a_late_decimal_comma_decides_the_earlier_rows(read, monkeypatch):
    monkeypatch.setattr(delimited, "_BLOCK", 1)
    assert read("a;y\n" + "1;1,234\n" * 300 + "1;0,5\n").y[0] == 1.234


@pytest.mark.parametrize(
    ("content", "keywords", "message"),
    [
        ("a;y\n1;1,234\n", {}, "row 2, column 'y'.*ambiguous.*--decimal"),
        ("a;y\n1;1.234\n", {}, "row 2, column 'y'.*ambiguous.*--decimal"),
        ("a;y\n0,5;2\n1;1.234\n", {}, "row 3, column 'y'.*ambiguous.*--decimal"),
        ("a;y\n0,5;2\n1;0.5\n", {}, "row 2, column 'a'.*comma.*row 3, column 'y'.*point"),
        ("a;y\n0,5;2\n", {"decimal": "."}, "row 2, column 'a'.*--decimal"),
        ("a,y\n1,2\n", {"decimal": ";"}, "--decimal is ';'"),
        ("a,y\n\n1,2\n,3\n", {}, "missing values in 'a' .1, first in row 4.*--drop-incomplete"),
        ("a,y\n1,NaN\n", {}, "missing values in 'y'.*row 2"),
        *(
            (f"a,y\n1,2\n1,{cell}\n", {}, "row 3, column 'y'.*not a finite")
            for cell in ("inf", "1e999", "1_0", "5%")
        ),
        ("a,y\n1,2\n1,1 2\n", {}, "row 3, column 'y'.*not a finite"),
        ("a,b,y\nred,1,2\nblue,1,3\n", {}, "text in 1 column: 'a' .'red' in row 2.*--drop-text$"),
        ("a,y\n1,red\n2,blue\n", {"drop_text": True}, "row 2, column 'y': the target holds text"),
        ("a,y\nred,1\nblue,2\n", {"drop_text": True}, "no feature"),
        ("a,b,y\n1,,2\n,1,3\n", {"drop_incomplete": True}, "no row is complete"),
        (
            "a,b,y\n1,2,3\n1,2,3\n1O,2,3\n",
            {"drop_text": True, "drop_incomplete": True},
            "'1O' is not a finite",
        ),
        ("a,y\n1,2\n", {"drop": ["y"]}, "take it out of --drop"),
        ("age,y\n1,2\n", {"target": "z", "drop": ["agee"]}, "no column 'z'.*did you mean 'age'"),
        ("a,y\n1,2\n", {"sheet": "one"}, "not a workbook"),
        ("1,5\n2,7\n", {"header": False, "target": "0"}, "named 1 to 2"),
        ("a,y\n1,5,2\n2,5,3\n3,5,7\n", {}, "row 2 is ambiguous"),
        ("a,b,y\n1,7,2,25\n4,-3,8,5\n", {}, "row 2 is ambiguous"),
        ("k,a,y\np,1,2\nq,3,6\nMean,2,4\nMax,3,6\nOdd,1,1\n", {"drop": "k"}, "row 4 is the 'Mean'"),
        ("a,b,y\n1,2,3\n1,2\n", {}, "row 3 has 2 of the 3 cells.*--drop-incomplete"),
        ("a,y\n1,2\n1,2,3\n", {}, "row 3 has 3 cells"),
        ("a,y\n3,5,1\n2,25,7\n", {}, "row 2 has 3 cells.*quote"),
        ("a,,y\n1,2,3\n", {}, "column 2 has a value but no name"),
        ('a,y,b\n1,2,"x\n3,4,x\n5,6,x\n', {"features": ["a"]}, "row 2 has a quote"),
        ("1,2\na,y\n3,4\n", {}, "row 1 holds numbers above the header"),
        ("a,a,y\n1,2,3\n", {}, "columns 1 and 2 are both named 'a'"),
        ("a,y,y\n1,2,3\n", {"features": ["a"]}, "columns 2 and 3"),
        ("a,Price\n1,2\n", {"target": "PRISE"}, "did you mean 'Price'"),
        ("Title\nage;price\n1,5;2,5\n", {"target": "prize"}, "did you mean 'price'"),
        ("age,y\n1,2\n", {"features": ["agee"]}, "did you mean 'age'"),
        ("a,y\n1,2\n", {"features": ["a", "y"]}, "'y' is the target"),
        ("a,y\n1,2\n", {"features": ["a", "A"]}, "listed twice"),
        (",y\n1,2\n", {}, "no feature"),
        ("y\n1\n2\n", {}, "one column"),
        ("1,2,3\n4,5,6\n", {}, "--no-header"),
        ("a,y\n", {}, "no rows"),
        ("", {}, "no rows"),
        (b"PK\x03\x04\x14\x00", {}, "cannot be unpacked"),
        (bytes(range(256)), {}, "binary"),
        (gzip.compress(CLEAN.encode(), mtime=0)[:-9], {}, "cannot be unpacked"),
        (b"PAR1\x15 cut short", {}, "cannot be read as a Parquet file"),
        (b"\xd0\xcf\x11\xe0", {}, "xls.*save the table as"),
        (CLEAN.encode("cp1252"), {"encoding": "utf-8"}, "not utf-8 text"),
        (CLEAN, {"encoding": "klingon"}, "'klingon' is not known"),
    ],
)
def test_bad_tables_are_refused_in_one_line(read, content, keywords, message):
    with pytest.raises(ValueError, match=message) as caught:
        read(content, **keywords)
    assert "\n" not in str(caught.value)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32"])
@pytest.mark.parametrize("name", ["Zoë", "£", "°C±½", "身長", "вес"])
def test_a_short_file_of_odd_signs_keeps_its_encoding(read, name, encoding):
    table = read(f"{name},y\n−2,3\n".encode(encoding))
    assert (table.features, table.x.tolist(), table.notes) == ((name,), [[-2]], ())


def test_a_small_archive_of_a_huge_table_is_refused(read, monkeypatch):
    monkeypatch.setattr(source, "MAX_BYTES", 1000)
    with pytest.raises(ValueError, match="over the limit"):
        read(gzip.compress(b"a,y\n" + b"1,2\n" * 1000))


def test_bytes_of_another_encoding_in_an_unused_column(read):
    assert read("k,a,y\nMüller,1,2\n".encode("cp850"), drop="k").y.tolist() == [2]


def test_another_encoding_can_be_named(read):
    assert read("вес,y\n1,2\n".encode("cp1251"), encoding="cp1251").features == ("вес",)


def test_a_missing_file_suggests_its_neighbour(tmp_path):
    (tmp_path / "wine.csv").touch()
    with pytest.raises(ValueError, match=r"did you mean .*wine\.csv"):
        read_table(tmp_path / "wien.csv", "y")
    with pytest.raises(ValueError, match="give the path of a CSV file"):
        read_table(tmp_path, "y")


@pytest.mark.parametrize(
    ("module", "limit", "size"),
    [(source, "MAX_LINES", 4), (source, "MAX_CELLS", 12), (source, "MAX_BYTES", len(CLEAN.encode()))],
)
def test_size_limits(read, monkeypatch, module, limit, size):
    monkeypatch.setattr(module, limit, size)
    assert read(CLEAN).y.tolist() == Y
    monkeypatch.setattr(module, limit, size - 1)
    with pytest.raises(ValueError, match="over the limit"):
        read(CLEAN)
