"""What is not data: headers that are missing, summaries, text and gaps. Nothing goes without a note."""

import argparse
import csv
import shlex

import pandas as pd
import pytest

from rvtheory import read_table
from rvtheory._tables import flags

HEADLESS = {
    "numbers": ("3.5,8.25,0\n1.5,2,1\n4,7.5,0\n", "0", [0, 1, 0]),
    "a text column": ("F,0.4,9\nM,0.5,7\nF,0.3,10\nI,0.2,9\n", "9", [9, 7, 10, 9]),
    "a target further down": ("M,0.4,15\nF,0.5,9\nI,0.3,7\n", "9", [15, 9, 7]),
    "a word as the target": ("ab,0.4,15\ncd,0.5,9\nab,0.3,7\n", "ab", [15, 9, 7]),
    "no such cell": ("5.1,3.5,1\n4.9,3,2\n", "y", [1, 2]),
    "decimal commas": ("1,5;2,5;7\n0,5;1,25;3\n2,5;4,5;1\n", "7", [7, 3, 1]),
    "spaces": (" 0.6  18.0 24\n 0.2  0.0 21\n", "24", [24, 21]),
    "a title": ("Trial run\n\n3.5,8.25,0\n1.5,2,1\n", "0", [0, 1]),
    "a gap in the first row": ("?,8.25,0\n1.5,2,1\n4,7.5,0\n", "0", [1, 0]),
    "counts beside a category": ("F,1,2\nF,3,1\nM,2,2\n", "2", [2, 1, 2]),
}


@pytest.mark.parametrize(("content", "target", "y"), HEADLESS.values(), ids=HEADLESS)
def test_a_table_with_no_header_is_refused_until_that_is_said(read, content, target, y):
    with pytest.raises(ValueError, match="--no-header"):
        read(content, target)
    assert read(content, 3, header=False, drop_text=True, drop_incomplete=True).y.tolist() == y


@pytest.mark.parametrize("names", ["0,1,2", "1990,2005,2019", "400,450,500", "id,7,3"])
def test_numbers_can_be_names(read, names):
    table = read(f"{names}\n1.5,2,3\n4,5,6\n", names.split(",")[2])
    assert table.y.tolist() == [3, 6]
    assert "--no-header" in table.notes[0]


def test_any_numbers_are_names_if_that_is_said(read):
    assert read("3.5,8.25,0\n1.5,2,1\n", "0", header=True).features == ("3.5", "8.25")


DATA = "id,a,y\n1,1,10\n2,2,30\n3,6,20\n"


@pytest.mark.parametrize(
    "closing",
    [
        "Mean,3,20\nSD,2.65,10\n",
        "\nTotal:,9,60\n",
        "AVERAGE,,20\nStd. Dev.,,8.16\nCV,,0.4\n",
        "Min,1,10\nMax,6,30\n",
        "count,3,3\nmean,3.0,20.0\nstd,2.645751,10.0\n25%,1.5,15\n",
        "All,2.5,22\n",
        "Column mean,3,20\n",
        "Median (all),2,20\n# end\n",
    ],
)
@pytest.mark.parametrize("features", [None, ["a"]])
def test_closing_summaries_are_left_out(read, closing, features):
    table = read(DATA + closing, "y", features)
    assert table.y.tolist() == [10, 30, 20]
    assert "closing row" in " ".join(table.notes)


def test_a_summary_with_decimal_commas_and_few_digits(read):
    assert read("k;a;y\np;0,11;1\nq;0,16;5\nMittelwert;0,1;\n", drop="k").y.tolist() == [1, 5]


@pytest.mark.parametrize(
    ("rows", "note"),
    [
        ("Ann,1,10\nBo,6,30\nMax,6,20\n", "labelled 'Max'"),
        ("BP,1,10\nShell,6,30\nTotal,2,25\n", "labelled 'Total'"),
        ("Alien,1,10\nHeat,6,30\nTotal Recall,7,25\n", "labelled 'Total Recall'"),
        ("average,1,10\ngood,3,30\naverage,2,20\n", ""),
    ],
)
def test_a_row_that_only_sounds_like_a_summary_stays(read, rows, note):
    table = read("k,a,y\n" + rows, drop="k")
    assert len(table.y) == 3
    assert note in " ".join(table.notes)


@pytest.mark.parametrize("statistic", ["sum", "mean"])
@pytest.mark.parametrize("saved", [True, False])
def test_the_margins_of_a_pivot_table(read, statistic, saved):
    long = pd.DataFrame({"k": list("ppqqrrrr"), "c": list("ayayayyy"), "v": [1, 2, 3, 5, 8, 13, 21, 34]})
    plain, pivot = (long.pivot_table("v", "k", "c", statistic, margins=m) for m in (False, True))
    table = read(pivot.to_csv(), drop_text=True) if saved else read_table(pivot, "y")
    assert (table.features, table.y.tolist()) == (("a",), plain["y"].tolist())
    assert " ".join(table.notes).count("'All'") == 2


def test_totals_that_cannot_be_told_from_data_are_pointed_out(read):
    assert "row 5 is the sum" in read("a,y\n1,10\n2,30\n6,20\n9,60\n").notes[0]
    notes = read("k,a,y\np,1,2\nq,3,6\nSubtotal,4,8\nr,1,1\ns,2,2\nSubtotal,3,3\n", drop="k").notes
    assert " ".join(notes).count("labelled 'Subtotal'") == 2


def test_truth_values_are_numbers(read):
    table = read("a,y\nTRUE,True\nfalse,False\nNA,True\n", drop_incomplete=True)
    assert (table.x.tolist(), table.y.tolist()) == ([[1], [0]], [1, 0])
    assert "True as 1" in table.notes[-1]


def test_a_huge_cell_in_an_unused_column(read):
    limit = csv.field_size_limit()
    assert read(f'a,essay,y\n1,{"x" * 200_000},2\n3,"x",4\n', drop="essay").y.tolist() == [2, 4]
    assert csv.field_size_limit() == limit


def test_names_with_spaces_over_rows_of_tabs_and_spaces(read):
    table = read(
        'y\tmodel year\tcar name\n18.0   70\t"ford torino"\n15.0   71\t"amc rebel"\n', drop_text=True
    )
    assert (table.features, table.x.tolist()) == (("model year",), [[70], [71]])


def test_a_hash_can_start_a_cell(read):
    assert read("k,a,y\n#1,1,2\n#ff0000,3,4\n#N/A,5,6\n", drop="k").y.tolist() == [2, 4, 6]


MESSY = """name,sex,age,"deck, no",fare,size,y
Ann,f,22,,7.25,1,0
Bo,m,?,,71.5,2,1
Cy,m,26,3,7.9,3,NA
Di,f,35,,53.1,4cm,1
Ed,m,35,,8.05,5,0
Flo,f,54
"""


def test_one_message_has_every_problem_and_flags_that_mend_them(read, tmp_path):
    with pytest.raises(ValueError) as caught:
        read(MESSY)
    message = str(caught.value)
    for part in ("'name'", "'sex'", "'age'", "'deck, no'", "'4cm'", "'y' (1", "row 7 has 3", "3 of 6 rows"):
        assert part in message
    parser = argparse.ArgumentParser()
    flags.add_flags(parser)
    words = ["--data", str(tmp_path / "data.csv"), "--target", "y", *shlex.split(message.split("add: ")[1])]
    args = parser.parse_args(words)
    table = flags.table_from(args)
    assert (table.features, table.x.tolist()) == (("age", "fare"), [[22, 7.25], [35, 53.1], [35, 8.05]])
    assert table.notes == (
        "left out 2 columns named in --drop: deck, no, size",
        "left out 2 text columns: name, sex",
        "left out 3 of 6 rows as incomplete: row 3, 4, 7",
    )
    assert parser.parse_args(flags.replay_words(args)) == args


def test_an_ambiguous_number_is_reported_beside_the_other_problems(read):
    with pytest.raises(ValueError, match=r"text in 1 column.*'1,234' is ambiguous"):
        read("k;a;y\np;1;1,234\nq;2;5\n")


def test_a_gap_in_a_column_that_is_left_out_costs_no_row(read):
    assert len(read("k,a,y\n,1,2\nq,3,4\n", drop_text=True, drop_incomplete=True).y) == 2
