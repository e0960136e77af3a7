from docs import write_tables


def test_the_reference_of_tables_is_current():
    assert write_tables.PAGE.read_text("utf-8") == write_tables.page(), "run python docs/write_tables.py"
