"""The menu of the tray and of a right click. The page sends its items, already in the user's language."""

from collections.abc import Callable, Sequence
from typing import Any

from PySide6.QtCore import QLocale, QTimer
from PySide6.QtWidgets import QMenu

Items = Sequence[dict[str, Any] | None]
# The one item that the window carries out itself, so that it works even if the page has hung or never loaded.
QUIT = "companion.quit"


class Menu(QMenu):
    def __init__(self, on_choice: Callable[[str], None]) -> None:
        super().__init__()
        self._on_choice = on_choice
        self._waiting: Items | None = None
        self.aboutToHide.connect(lambda: QTimer.singleShot(0, self, self._catch_up))
        chinese = QLocale.system().language() == QLocale.Language.Chinese
        self.set_items([{"id": QUIT, "label": "退出" if chinese else "Quit"}])

    def set_items(self, items: Items) -> None:
        self._waiting = items
        self._catch_up()

    def _catch_up(self) -> None:
        """Not while it is open, or the items would move under the pointer."""
        if self._waiting is None or self.isVisible():
            return
        for submenu in self.findChildren(QMenu):
            submenu.deleteLater()
        self.clear()
        self._fill(self, self._waiting)
        self._waiting = None

    def _fill(self, menu: QMenu, items: Items) -> None:
        for item in items:
            if item is None:
                menu.addSeparator()
                continue
            label = item["label"].replace("&", "&&")  # a single one would mark a shortcut
            if "items" in item:
                submenu = QMenu(label, self)
                self._fill(submenu, item["items"])
                action = menu.addMenu(submenu)
            else:
                action = menu.addAction(label)
                action.setCheckable("checked" in item)
                action.setChecked(item.get("checked", False))
                action.triggered.connect(lambda _=False, id=item["id"]: self._on_choice(id))
            action.setEnabled(item.get("enabled", True))
