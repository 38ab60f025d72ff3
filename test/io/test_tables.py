import csv
import gzip
import io
import zipfile

import pytest
from hypothesis import given
from hypothesis import strategies as st

from drivestyle_ros.core.yaml_files import read_yaml
from drivestyle_ros.errors import InputError
from drivestyle_ros.io.tables import reader as tables
from drivestyle_ros.io.tables.reader import Column, read_table
from drivestyle_ros.io.tables.text import MAX_FILE_BYTES

COLUMNS = [Column("id", ("Veh_ID",), int), Column("speed"), Column("site", (), str, False)]
ROWS = [(1001, 1234.5, "a"), (2, -0.25, "b"), (3, None, None), (4, 7.0, "a")]
CLEAN = "id,speed,site\n1001,1234.5,a\n2,-0.25,b\n3,,\n4,7,a\n"
SAVED = {
    "clean": CLEAN,
    "bom and crlf": "\ufeff" + CLEAN.replace("\n", "\r\n"),
    "no last newline": CLEAN[:-1],
    "old mac": CLEAN.replace("\n", "\r"),
    "tabs": CLEAN.replace(",", "\t"),
    "semicolons": CLEAN.replace(",", ";"),
    "decimal commas": CLEAN.replace(",", ";").replace(".", ","),
    "thousands points": "id;speed;site\n1.001;1.234,5;a\n2;-0,25;b\n3;;\n4;7;a\n",
    "thousands commas": 'id,speed,site\n"1,001","1,234.5",a\n2,-0.25,b\n3,,\n4,7,a\n',
    "quoted decimal commas": 'id,speed,site\n1001,"1234,5",a\n2,"-0,25",b\n3,,\n4,7,a\n',
    "title": "Speed by site\nsep=,\n\n" + CLEAN,
    "blank rows": CLEAN.replace("\n2", "\n\n , ,\n# checked\n2") + ",,\n\n",
    "header": CLEAN.replace("id,speed,site", "VEH ID , Speed,SITE"),
    "spaces": CLEAN.replace(",", ", "),
    "floats for ids": CLEAN.replace("\n2,", "\n2.0,"),
    "not available": CLEAN.replace("3,,", "3,#N/A,"),
    "trailing separator": CLEAN.replace("\n", ",\n").replace("site,", "site"),
    "order and extras": 'note,site,speed,id\n"x,\ny",a,1234.5,1001\n,b,-0.25,2\n,,,3\n,a,7,4\n',
    "joined files": CLEAN.replace("\n3", "\nid,speed,site\n3"),
}


def read(tmp_path, content, name="table.csv", **keywords):
    (tmp_path / name).write_bytes(content if isinstance(content, bytes) else content.encode())
    return read_table(tmp_path / name, COLUMNS, **keywords)


def values(table):
    return table.rows.select("id", "speed", "site").rows()


@pytest.mark.parametrize("form", SAVED)
def test_each_way_of_saving_gives_the_clean_rows(tmp_path, form):
    table = read(tmp_path, SAVED[form])
    assert values(table) == ROWS
    assert not table.losses.dropped


def test_a_row_of_dashes_below_the_header_is_counted_and_left_out(tmp_path):
    table = read(tmp_path, CLEAN.replace("\n", "\n-,-,\n", 1))
    assert (values(table), table.losses.dropped, table.losses.notes) == (ROWS, {"no values": 1}, [])


def test_archives(tmp_path):
    packed = io.BytesIO()
    with zipfile.ZipFile(packed, "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("table.csv", CLEAN)
        archive.writestr("__MACOSX/._table.csv", "x")
    assert values(read(tmp_path, packed.getvalue(), "t.zip")) == ROWS
    assert values(read(tmp_path, gzip.compress(CLEAN.encode()), "t.csv.gz")) == ROWS
    for content, cause in ((packed.getvalue()[:-30], "truncated"), (CLEAN, "damaged")):
        with pytest.raises(InputError, match=cause):
            read(tmp_path, content, "t.zip")
    with zipfile.ZipFile(packed, "a") as archive:
        archive.writestr("other.csv", CLEAN)
    with pytest.raises(InputError, match="holds 2 files"):
        read(tmp_path, packed.getvalue(), "t.zip")


def test_headerless_table_with_runs_of_blanks(tmp_path):
    table = read(
        tmp_path, "   1   2.5 \t 9  \r\n\r\n  2  13.5  9\r\n", headerless={3: ("id", "speed", "x")}
    )
    assert table.rows.select("line", "id", "speed").rows() == [(1, 1, 2.5), (3, 2, 13.5)]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("", "empty"),
        ("id,speed\n", "no complete row"),
        ("id,pace\n1,2\n", "line 1: no column speed"),
        ("id,speed,speed\n1,2,3\n", "appears twice"),
        ("title\nid,speed\n1,2\n\n2,fast\n", "line 5: speed is 'fast', not a number"),
        ("id,speed\n1,2\n#DIV/0!,2\n", "line 3: id is '#DIV/0!'"),
        ("id,speed\n1.5,2\n", "not a whole number"),
        ("id,speed\n1,2\n2,2,5\n3,2\n", "line 3: more fields"),
        ('id,speed\n1,"1,234"\n', "decimal comma or a thousands separator"),
        ('id,speed\n1,2\n2,"3\n3,4\n', "line 3: a quotation mark"),
        ("id;speed\n1;2.5\n2;2,5\n", "different decimal marks"),
        (CLEAN.encode("utf-16"), "UTF-8"),
    ],
)
def test_refusals_name_file_place_and_cause(tmp_path, content, message):
    with pytest.raises(InputError, match=rf"table\.csv.*{message}"):
        read(tmp_path, content)


@pytest.mark.parametrize("ending", ["5,1", '5,1,"a'])
def test_a_cut_row_is_reported(tmp_path, ending):
    table = read(tmp_path, CLEAN + ending)
    assert values(table) == ROWS
    assert (table.losses.rows, table.losses.dropped.total()) == (5, 1)
    assert "line 6: truncated" in table.losses.notes[0]


def test_a_last_line_with_no_end_is_read_and_noted(tmp_path):
    table = read(tmp_path, CLEAN[:-1])
    assert values(table) == ROWS
    assert not table.losses.notes
    assert "the last line has no end" in table.losses.remarks[0]
    assert not read(tmp_path, CLEAN).losses.remarks


def test_a_cut_gzip_file_gives_its_first_rows(tmp_path):
    text = "id,speed\n" + "".join(f"{k},{k * k}\n" for k in range(5000))
    packed, name = gzip.compress(text.encode()), "t.gz"
    table = read(tmp_path, packed[: len(packed) // 2], name)
    count = len(table.rows)
    assert 2000 < count < 3000
    assert table.rows["speed"].to_list() == [k * k for k in range(count)]
    assert "truncated" in table.losses.notes[0]


def test_line_numbers_hold_across_blocks(tmp_path, monkeypatch):
    monkeypatch.setattr(tables, "CHUNK_KB", 1)
    lines = ["A title", "id,speed", *(f"{k},1.5" if k % 17 else "" for k in range(3, 900))]
    rows = read(tmp_path, "\n".join(lines)).rows
    assert rows["line"].to_list() == rows["id"].to_list() == [k for k in range(3, 900) if k % 17]


def test_limits(tmp_path, monkeypatch):
    with (tmp_path / "huge.csv").open("wb") as file:
        file.truncate(MAX_FILE_BYTES + 1)
    with pytest.raises(InputError, match="8 GB, the limit"):
        read_table(tmp_path / "huge.csv", COLUMNS)
    monkeypatch.setattr(tables, "MAX_ROWS", 3)
    with pytest.raises(InputError, match="more than 3 rows"):
        read(tmp_path, CLEAN)


@given(
    st.lists(
        st.tuples(
            st.integers(0, 2**63 - 1),
            st.floats(allow_nan=False),
            st.from_regex(r'a[ ,;"é]*b', fullmatch=True),
        ),
        min_size=1,
    ),
    st.sampled_from(",;\t|"),
    st.sampled_from([csv.QUOTE_MINIMAL, csv.QUOTE_ALL]),
    st.sampled_from(["", "\n"]),
)
def test_reads_what_the_csv_module_writes(tmp_path_factory, rows, separator, quoting, blank):
    text = io.StringIO()
    csv.writer(text, delimiter=separator, quoting=quoting).writerows(
        [("id", "speed", "site"), *rows]
    )
    assert values(read(tmp_path_factory.mktemp("csv"), text.getvalue() + blank)) == rows


def test_yaml(tmp_path):
    path = tmp_path / "a.yaml"
    path.write_bytes(b"\xef\xbb\xbf# note\r\nsmall: 1e-3\r\nlist: [1, b]\r\n")
    assert read_yaml(path) == {"small": 0.001, "list": [1, "b"]}
    refused = {
        "a: 1\na: 2\n": "line 2: a is given twice",
        "a: 1\n\tb: 2\n": "line 2",
        "- 1\n": "name: value",
        "a: 2024-13-45\n": "month",
    }
    for text, message in refused.items():
        path.write_text(text)
        with pytest.raises(InputError, match=message):
            read_yaml(path)
