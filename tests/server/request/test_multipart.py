from support.programs import run_program


def test_random_forms_are_split_rightly_and_damaged_ones_do_no_harm():
    result = run_program("fuzz-multipart", 1, 100_000)
    assert result.returncode == 0, result.stdout
