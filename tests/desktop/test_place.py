import pytest
from hypothesis import given
from hypothesis import strategies as st

from voice_agent.desktop.place import MAX_SIZE, MIN_SIZE, Box, Placement, load_place, on_screen, save_place

LAPTOP, MONITOR = Box(0, 30, 1366, 738), Box(-2560, -400, 2560, 1440)
far = st.integers(-9000, 9000)


def holds(screen, box):
    across = screen.x <= box.x and box.x + box.width <= screen.x + screen.width
    return across and screen.y <= box.y and box.y + box.height <= screen.y + screen.height


@given(st.none() | st.builds(Placement, x=far, y=far, size=far), st.sampled_from([[LAPTOP], [LAPTOP, MONITOR]]))
def test_any_place_comes_to_lie_within_a_screen_and_stays_there(place, screens):
    fitted = on_screen(place, screens)
    assert any(holds(screen, fitted.window()) for screen in screens)
    assert MIN_SIZE <= fitted.size <= MAX_SIZE
    assert on_screen(fitted, screens) == fitted


def test_it_leaves_a_monitor_only_when_that_has_gone():
    place = Placement(x=-1200, y=900, size=700)
    assert on_screen(place, [LAPTOP, MONITOR]) == place
    assert holds(LAPTOP, on_screen(place, [LAPTOP]).window())


def test_it_is_remembered_in_a_versioned_file(tmp_path):
    save_place(path := tmp_path / "window.json", place := Placement(x=-5, y=700, size=300))
    assert path.read_text() == '{"version":1,"x":-5,"y":700,"size":300}'
    path.write_text(path.read_text().replace(",", ",\r\n"), encoding="utf-8-sig")
    assert load_place(path) == place


@pytest.mark.parametrize("content", [b"", b"\xff\xfe", b"[]", b'{"version":2,"x":1,"y":1}', b'{"x":1e99,"y":1}'])
def test_an_unreadable_file_is_no_place(tmp_path, content, caplog):
    (path := tmp_path / "window.json").write_bytes(content)
    assert load_place(tmp_path / "absent.json") is None
    assert not caplog.text
    assert load_place(path) is None
    assert str(path) in caplog.text
