from dicast_cli.terminal import say_table, styled


def test_columns_line_up_with_wide_and_combining_characters(capsys):
    names = ["Ada", "李明", "Zoe\N{COMBINING DIAERESIS}", styled("さくら", "red")]
    say_table(["Name", ">Points"], [[name, 7] for name in names])
    assert capsys.readouterr().out.splitlines() == [
        "Name    Points",
        "Ada          7",
        "李明         7",
        "Zoe\N{COMBINING DIAERESIS}          7",
        "さくら       7",
    ]
