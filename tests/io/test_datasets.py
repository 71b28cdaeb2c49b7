import csv
import io
import zipfile
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from evidframe.errors import DataError, TooLargeError
from evidframe.io import files, read_dataset, read_new_rows, workbooks

CLEAN = "width,load,kind\n1.5,1200.5,good\n-2.25,30,bad\n3,4,good\n"
FEATURES = [[1.5, 1200.5], [-2.25, 30], [3, 4]]
LABELS = ["good", "bad", "good"]

SPELLINGS = {
    "clean": CLEAN,
    "crlf": CLEAN.replace("\n", "\r\n"),
    "cr": CLEAN.replace("\n", "\r"),
    "tabs": CLEAN.replace(",", "\t"),
    "spaces after commas": CLEAN.replace(",", ", "),
    "aligned": "width  load    kind\n 1.5   1200.5  good\n-2.25  30      bad\n 3     4   good\n",
    "decimal commas": CLEAN.replace(",", ";").replace(".", ","),
    "thousands points": "width;load;kind\n1,5;1.200,5;good\n-2,25;30;bad\n3;4;good\n",
    "thousands commas": CLEAN.replace("1200.5", '"1,200.5"'),
    "accountant": CLEAN.replace("-2.25", "(2.25)").replace("30", "$30"),
    "typographic minus": CLEAN.replace("-", "−"),
    "title": "Pump survey, spring\n\n" + CLEAN,
    "title as wide as the table": "Pumps, north, spring\n\n" + CLEAN,
    "blank line under the header": CLEAN.replace("kind\n", "kind\n\n"),
    "doubled line ends": CLEAN.replace("\n", "\r\r\n"),
    "export details": "Exported,2024-01-01\nRows,3\n\n" + CLEAN,
    "separator line": "sep=;\n" + CLEAN.replace(",", ";"),
    "group names": "size,size,\n" + CLEAN,
    "footnote": CLEAN + "\nMeasured in spring\n",
    "empty rows": CLEAN.replace("bad\n", "bad\n\n,,\n  \n") + ",,\n",
    "trailing separator": CLEAN.replace("\n", ",\n"),
    "repeated header": CLEAN.replace("bad\n", "bad\n\nPart two\nwidth,load,kind\n"),
    "markdown": "|width|load|kind|\n|---|---|---|\n|1.5|1200.5|good|\n|-2.25|30|bad|\n|3|4|good|\n",
    "padding": CLEAN.replace("bad", "bad\0\0"),
    "letter case": CLEAN.replace("4,good", "4,Good"),
    "pandas index": ",width,load,kind\n0,1.5,1200.5,good\n1,-2.25,30,bad\n2,3,4,good\n",
    "r row names": '"width" "load" "kind"\n"1" 1.5 1200.5 good\n"2" -2.25 30 bad\n"3" 3 4 good\n',
    "id column": "Id,width,load,kind\n7,1.5,1200.5,good\n8,-2.25,30,bad\n9,3,4,good\n",
    "arff": "% c\n@RELATION r\n@attribute width real\n@attribute 'load' numeric\n"
    "@attribute kind {good,bad}\n@data\n1.5,1200.5,'good'\n% c\n-2.25,30,\"bad\"\n3,4,good\n",
}


def assert_clean(dataset):
    assert dataset.features.tolist() == FEATURES
    assert dataset.labels.tolist() == LABELS
    assert (dataset.feature_names, dataset.target) == (("width", "load"), "kind")


@pytest.mark.parametrize("spelling", SPELLINGS)
def test_a_table_reads_the_same_however_it_is_saved(text_file, spelling):
    assert_clean(read_dataset(text_file(SPELLINGS[spelling])))


@pytest.mark.parametrize(
    ("encoding", "label"),
    [
        ("utf-8-sig", "größer"),
        ("utf-16", "猫"),
        ("cp1252", "défaut léger"),
        ("cp1251", "износ подшипника"),
        ("gb18030", "轴承磨损故障"),
    ],
)
def test_encodings(text_file, encoding, label):
    dataset = read_dataset(text_file(CLEAN.replace("good", label), encoding=encoding))
    assert dataset.labels.tolist() == [label, "bad", label]
    assert dataset.feature_names == ("width", "load")


def test_an_accent_far_into_the_file_sets_the_encoding(text_file):
    text = CLEAN + "1,2,good\n" * 30_000 + "1,2,défaut\n"
    assert read_dataset(text_file(text, encoding="cp1252")).labels[-1] == "défaut"


@pytest.mark.parametrize("separator", [",", ";", "\t", " "])
def test_without_a_header_no_row_is_lost(text_file, separator):
    dataset = read_dataset(text_file(CLEAN.split("\n", 1)[1].replace(",", separator)))
    assert (dataset.features.tolist(), dataset.feature_names) == (FEATURES, ("1", "2"))


@pytest.mark.parametrize("separator", [" ", "   ", "\t", ";", "|"])
@pytest.mark.parametrize("width", [2, 3, 8])
@pytest.mark.parametrize("labels", [["good", "bad"], [0, 1]])
def test_decimal_commas_part_no_cells_without_a_header(text_file, separator, width, labels):
    features = [[row - at + 0.25 for at in range(width)] for row in range(6)]
    lines = (map(str, [*row, labels[at % 2]]) for at, row in enumerate(features))
    text = "".join(separator.join(line) + "\n" for line in lines).replace(".", ",")
    dataset = read_dataset(text_file(text))
    assert (dataset.features.tolist(), dataset.labels.tolist()) == (features, labels * 3)


def test_commas_before_spaces_part_cells_without_a_header(text_file):
    dataset = read_dataset(text_file("1.125, 2, very good\n3.250, 4, bad\n5.375, 6, bad\n"))
    assert dataset.features.tolist() == [[1.125, 2], [3.25, 4], [5.375, 6]]


@pytest.mark.parametrize("header", ["2019,2020,kind", "400.5,410.5,kind"])
def test_numbers_as_column_names(text_file, header):
    dataset = read_dataset(text_file(CLEAN.replace("width,load,kind", header) + "5,6,bad\n" * 5))
    assert dataset.features[:3].tolist() == FEATURES


def test_a_workbook_with_a_cover_a_title_and_notes(workbook):
    rows = [[None, *row, label] for row, label in zip(FEATURES, LABELS, strict=True)]
    table = [["Survey"], [], [None, "width", "load", "kind", None, "see the cover"], *rows]
    assert_clean(read_dataset(workbook(cover=[["About this file"]], data=table)))


@pytest.mark.parametrize("labels", [["NA", "None", "1"], ["01", "1", "nan"], ["a", "A", "=1+1"]])
def test_labels_survive(text_file, labels):
    text = "x,kind\n" + "".join(f"{x}.5,{label}\n" for x, label in enumerate(labels))
    assert read_dataset(text_file(text)).labels.tolist() == labels


def test_missing_values_among_numbers_and_words(text_file):
    text = "x,region,kind\n1,NA,a\n?,EU,b\nn/a,?,a\n,,b\n#DIV/0!,None,a\n"
    numbers, words = read_dataset(text_file(text)).features.T
    np.testing.assert_equal(numbers.astype(float), [1, *[np.nan] * 4])
    assert words.tolist() == ["NA", "EU", None, None, "None"]


def test_ids_are_left_out_but_measurements_and_groups_stay(text_file):
    rows = "".join(f"{n},unit{n},{n % 3},{n}.5,{n},{n % 2}\n" for n in range(25))
    dataset = read_dataset(text_file("sample_id,tag,site_id,index,acid,kind\n" + rows))
    assert dataset.ignored == ("sample_id", "tag")


@given(st.lists(st.floats(allow_nan=False, allow_infinity=False), min_size=3), st.booleans())
def test_every_double_is_read_exactly(tmp_path_factory, values, commas):
    buffer = io.StringIO()
    rows = [[value, 0.5, "ab"[at % 2]] for at, value in enumerate(values)]
    csv.writer(buffer, delimiter=";").writerows([["x", "y", "kind"], *rows])
    path = tmp_path_factory.getbasetemp() / "doubles.csv"
    path.write_text(buffer.getvalue().replace(".", "," if commas else "."))
    assert read_dataset(path).features[:, 0].tolist() == values


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "is empty"),
        ("width,load,kind\n", "no rows of data"),
        (CLEAN + "1,2\n", "line 5: 2 cells, against 3"),
        (CLEAN + "1,5,2,bad\n", "line 5: 4 cells, against 3"),
        (CLEAN + "about 3,2,bad\n", "line 5: column 'width' holds 'about 3'"),
        (CLEAN + "1e999,2,bad\n", "line 5: .* finite number"),
        (CLEAN + "1,2,\n" * 4, "column 'kind' has a value in only 3 of 7 rows"),
        (CLEAN + '1,2,"bad\n3,4,good\n', "line 5: .* quotation mark"),
        ("x;kind\n1,234;a\n2,345;b\n7;a\n", "line 2: .* could be 1234 or 1.234"),
        ("1,5 good\n2,5 bad\n3,25 good\n", "could separate two cells or be a decimal mark"),
        ("x,x,kind\n1,2,a\n3,4,b\n", "two columns are named 'x'"),
        ("Class,x\na,1\nb,2\n", "could be column 'Class' or the last"),
        ("kind\na\nb\n", "at least one feature"),
        ("x" * 200_000, "line 1"),
    ],
    ids=lambda value: value[-20:],
)
def test_refusals_name_the_line_and_the_cause(text_file, text, message):
    with pytest.raises(DataError, match=message):
        read_dataset(text_file(text))


def test_wrong_options_list_the_right_ones(text_file, workbook):
    with pytest.raises(DataError, match="Its columns are 'width', 'load', 'kind'"):
        read_dataset(text_file(CLEAN), target="class")
    with pytest.raises(DataError, match="not a workbook"):
        read_dataset(text_file(CLEAN), sheet="data")
    with pytest.raises(DataError, match="Choose one of 'data'"):
        read_dataset(workbook(data=FEATURES), sheet="other")


def test_files_that_hold_no_table(tmp_path, workbook):
    whole = workbook(data=FEATURES).read_bytes()
    for content in (whole[:900], np.random.default_rng(0).bytes(3000), b"\xd0\xcf\x11\xe0" * 300):
        (tmp_path / "broken").write_bytes(content)
        with pytest.raises(DataError):
            read_dataset(tmp_path / "broken")
    with pytest.raises(DataError, match="Cannot read"):
        read_dataset(tmp_path / "absent.csv")


@pytest.mark.parametrize("limit", ["MAX_BYTES", "MAX_LINES", "MAX_COLUMNS"])
def test_limits(text_file, monkeypatch, limit):
    monkeypatch.setattr(files, limit, 2)
    with pytest.raises(TooLargeError):
        read_dataset(text_file(CLEAN))


def test_a_workbook_is_measured_unpacked(tmp_path, monkeypatch):
    monkeypatch.setattr(workbooks, "MAX_WORKBOOK_BYTES", 10_000)
    with zipfile.ZipFile(tmp_path / "big.xlsx", "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("xl/worksheets/sheet1.xml", " " * 20_000)
    with pytest.raises(TooLargeError, match="unpacks"):
        read_dataset(tmp_path / "big.xlsx")


def test_coded_words_and_joined_sheets(workbook, text_file):
    header = ["x", "site", "kind"]
    path = workbook(
        one=[header, [1.5, "south", "a"], [2.5, "north", "b"]],
        two=[header[::-1], ["a", "South", 3.5], ["b", "east", 4.5]],
    )
    dataset = read_dataset(path, sheet=["one", "two"], coded=True)
    assert dataset.categories == {"site": ("east", "north", "south")}
    assert dataset.features.tolist() == [[1.5, 2], [2.5, 1], [3.5, 2], [4.5, 0]]
    rows = read_new_rows(text_file("x,site\n1,west\n2,NORTH\n"), like=dataset)
    np.testing.assert_equal(rows.features, [[1, np.nan], [2, 1]])
    assert rows.unseen == {"site": ["west"]}


class TestNewRows:
    @pytest.fixture
    def read(self, text_file):
        train = "id,x,grade,kind\n1,0.5,low,a\n2,1.5,high,b\n3,2.5,7,a\n4,3.5,low,b\n"
        like = read_dataset(text_file(train, "train.csv"))
        return lambda text: read_new_rows(text_file(text), like=like)

    def test_columns_match_by_name_and_words_by_spelling(self, read):
        rows = read("Grade;note;X;id\nLOW;hi;1,5;007\n7;;2;008\n")
        assert rows.features.tolist() == [[1.5, "low"], [2.0, "7"]]
        assert {name: list(cells) for name, cells in rows.others.items()} == {
            "note": ["hi", ""],
            "id": ["007", "008"],
        }

    @pytest.mark.parametrize("text", ["1.5,low\n", "9,1.5,low\n", "9,1.5,low,a\n"])
    def test_without_a_header_columns_match_by_place(self, read, text):
        assert read(text).features.tolist() == [[1.5, "low"]]

    def test_a_row_of_missing_values_is_kept(self, read):
        rows = read("id,x,grade\nA,1,low\nB,,\nC,2,low\nD,,\n")
        assert list(rows.others["id"]) == ["A", "B", "C", "D"]

    def test_a_missing_column_is_named(self, read):
        with pytest.raises(DataError, match=r"column 'grade'\. Did you mean 'grades'"):
            read("x,grades\n1,low\n")

    def test_a_row_of_totals_is_refused(self, read):
        with pytest.raises(DataError, match="line 4: 'Total' looks like a summary"):
            read("id,x,grade\nA,1,low\nB,2,low\nTotal,3,\n")

    def test_a_word_among_numbers_is_refused(self, read):
        with pytest.raises(DataError, match="line 2: column 'x' holds 'wide'"):
            read("x,grade\nwide,low\n")


def test_arff_as_weka_reads_it():
    dataset = read_dataset(Path(__file__).parent / "sheets" / "arff_forms.arff")
    assert dataset.labels.tolist() == ["p", "p q", "p", "p q", "p", "p"]
    assert dataset.features[:, 1].tolist() == ["Low", "a b", "LOW", "a b", "?", "Low"]


ARFF = "@relation r\n@attribute x integer\n@attribute d date 'yyyy'\n@attribute k {p,q}\n@data\n"


def test_arff_with_sparse_rows_dates_and_decimals(text_file):
    dataset = read_dataset(text_file(ARFF + "1.5,2020,q\n{1 2021}\n"))
    assert dataset.features.tolist() == [[1.5, "2020"], [0, "2021"]]
    assert dataset.labels.tolist() == ["q", "p"]


@pytest.mark.parametrize(
    ("row", "message"),
    [
        ("1,2020,r", "not among"),
        ("one,2020,p", "not a number"),
        ("{7 1}", "each attribute"),
        ("1,p", "each attribute"),
    ],
)
def test_arff_rows_that_break_their_declaration(text_file, row, message):
    with pytest.raises(DataError, match=f"line 7: .*{message}"):
        read_dataset(text_file(f"{ARFF}1,2020,p\n{row}\n"))
