import csv
import io
import os

import pytest
from markdown_it import MarkdownIt

from evidframe import ComplexMass, Frame, RealMass
from evidframe.errors import DataError
from evidframe.io import check_output, write_atomically
from evidframe.report import Report, Section
from evidframe.text_table import Math, TextTable, escape_markdown


def test_a_failure_halfway_leaves_the_old_file_and_no_draft(tmp_path):
    def pieces():
        yield "new"
        raise KeyboardInterrupt

    (path := tmp_path / "out.csv").write_text("old")
    with pytest.raises(KeyboardInterrupt):
        write_atomically(path, pieces())
    assert [file.read_text() for file in tmp_path.iterdir()] == ["old"]


@pytest.mark.parametrize("link", ["symlink_to", "hardlink_to"])
def test_an_input_is_not_overwritten_under_another_name(tmp_path, link):
    (source := tmp_path / "in.csv").write_text("data")
    getattr(tmp_path / "alias.csv", link)(source)
    with pytest.raises(DataError, match="is an input"):
        write_atomically(tmp_path / "alias.csv", "result", inputs=[source])
    assert source.read_text() == "data"


def test_a_replaced_file_keeps_its_permissions(tmp_path):
    (path := tmp_path / "out.csv").touch(0o600)
    write_atomically(path, "Θ")
    assert (path.read_bytes(), path.stat().st_mode & 0o777) == ("Θ".encode(), 0o600)


@pytest.mark.parametrize(("name", "message"), [(".", "is a folder"), ("no/out", "no folder")])
def test_paths_that_cannot_take_a_file(tmp_path, name, message):
    with pytest.raises(DataError, match=message):
        write_atomically(tmp_path / name, "")


def test_text_stays_text_in_every_format():
    table = TextTable(["<b>set</b>", "mass"], [["=A1|50%_x", -0.5]])
    assert list(csv.reader(io.StringIO(table.to_csv())))[1] == ["'=A1|50%_x", "-0.5"]
    assert "&lt;b&gt;set" in table.to_html()
    assert r"=A1\|50%\_x" in table.to_markdown()
    assert r"=A1\textbar{}50\%\_x & -0.5 \\" in table.to_latex()


def test_a_ragged_table_is_refused():
    with pytest.raises(DataError, match="Row 1 has 1 cells"):
        TextTable(["a", "b"], [["x"]])


def test_plain_text_lines_up_and_cannot_command_the_terminal():
    table = TextTable(["set", "mass"], [["猫", 0.5], ["\x1b[2J", 0.125]])
    assert table.to_text().splitlines() == ["set       mass", "猫         0.5", r"\x1b[2J  0.125"]


def test_bold_cells():
    table = TextTable(["rule", "score"], [["a", 0.5], ["b", 0.75]], bold=frozenset({(1, 1)}))
    assert "| **0.75** |" in table.to_markdown()
    assert r"b & \textbf{0.75}" in table.to_latex()
    assert "<b>0.75</b>" in table.to_html()


def test_a_latex_report_splits_a_wide_table_and_spells_greek():
    header = ["data", *(f"method number {at} with α" for at in range(5))]
    table = TextTable(header, [["iris", *range(5)]], frozenset({(0, 4)}))
    latex = Report([Section("Scores", table)]).to_latex()
    rows = [line for line in latex.splitlines() if line.startswith("iris")]
    assert rows == [r"iris & 0 & 1 \\", r"iris & 2 & \textbf{3} \\", r"iris & 4 \\"]
    assert latex.isascii()
    assert str(table) == table.to_text()
    assert latex.count(r"$\alpha$") == 5


def test_a_read_only_file_is_refused_and_kept(tmp_path):
    (path := tmp_path / "out.csv").write_text("old")
    path.chmod(0o444)
    with pytest.raises(DataError, match="is read-only"):
        write_atomically(path, "new")
    assert path.read_text() == "old"


@pytest.mark.skipif(os.name == "nt" or os.geteuid() == 0, reason="any folder can be written")
def test_a_folder_that_cannot_be_written_is_noticed_before_the_work(tmp_path):
    (folder := tmp_path / "locked").mkdir(0o555)
    with pytest.raises(DataError, match="Permission denied"):
        check_output(folder / "out.csv")


def test_a_link_into_a_missing_folder_is_noticed_before_the_work(tmp_path):
    (path := tmp_path / "out.csv").symlink_to(tmp_path / "gone" / "out.csv")
    with pytest.raises(DataError, match="Cannot write"):
        check_output(path)


def test_half_a_surrogate_pair_is_named_and_nothing_is_written(tmp_path):
    with pytest.raises(DataError, match=r"caf\\udce9' is not valid Unicode"):
        write_atomically(tmp_path / "out.json", ["a", "caf\udce9"])
    assert list(tmp_path.iterdir()) == []


@pytest.mark.parametrize("character", ["\x1b", "\u202e", "\x9b", "\udce9"])
def test_control_characters_are_spelt_out_in_every_format(character):
    name = f"a{character}b"
    report = Report([Section(name, TextTable([name], [[name]]), (name,))])
    for written in str(report), report.to_markdown(), report.to_latex(), report.to_html():
        assert character not in written
        assert written.count(ascii(character)[2:-1]) == 4


@pytest.mark.parametrize(
    "text",
    ["# lead", "lead #", "- a", "+ a", "-", "---", "1. a", "2) b", "> a", "    a", "```", "-0.5"],
)
def test_no_text_starts_a_markdown_block(text):
    pages = (MarkdownIt().render(start + escape_markdown(text)) for start in ("", "## "))
    shown = text.strip().replace(">", "&gt;")
    assert list(pages) == [f"<p>{shown}</p>\n", f"<h2>{shown}</h2>\n"]


def test_latex_gives_a_column_of_masses_one_format():
    frame = Frame.of(["a", "b"])
    real = RealMass(frame, {"a": 0.5, "b": 1e-9, frame.theta: 0.5 - 1e-9}).to_latex(digits=3)
    assert real.splitlines()[4:6] == [r"\{a\} & 0.500 \\", r"\{b\} & ${<}0.001$ \\"]
    assert "$0.5000-0.2500i$" in ComplexMass(frame, {"a": 0.5 - 0.25j, "b": 0.5 + 0.25j}).to_latex()


def test_only_what_is_marked_is_mathematics():
    table = TextTable(["a", "b"], [["$x$", "1e5"]]).with_header([Math("|A|", "size"), "$y$"])
    assert table.to_latex("Sizes of $A$", "sizes").splitlines()[2:9] == [
        r"\caption{Sizes of $A$}\label{sizes}",
        r"\smallskip",
        r"\begin{tabular}{lr}",
        r"\hline",
        r"$|A|$ & \$y\$ \\",
        r"\hline",
        r"\$x\$ & 1e5 \\",
    ]
    assert table.to_markdown().startswith(r"| $\vert A\vert $ | \$y\$ |")
    assert table.to_csv().startswith("size,$y$")
