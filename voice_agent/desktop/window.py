"""The frameless window, with its shape and its place on the screens, and its menu."""

from collections.abc import Callable, Iterable, Sequence
from pathlib import Path
from typing import Any

from PySide6.QtCore import QLocale, QPoint, Qt, QTimer
from PySide6.QtGui import QCloseEvent, QCursor, QGuiApplication, QRegion, QScreen
from PySide6.QtWebEngineWidgets import QWebEngineView
from PySide6.QtWidgets import QMenu

from voice_agent.desktop.place import Box, Placement, load_place, on_screen, save_place

# Screens change in several steps, and the window manager moves windows meanwhile.
_SCREENS_SETTLE_MS = 500
Items = Sequence[dict[str, Any] | None]
# The one item that the window carries out itself, so that it works even if the page has hung or never loaded.
QUIT = "companion.quit"


class Window(QWebEngineView):
    def __init__(self, place_file: Path) -> None:
        super().__init__()
        self.setWindowTitle("voice-agent")
        self.setWindowFlags(
            Qt.WindowType.Tool
            | Qt.WindowType.FramelessWindowHint
            | Qt.WindowType.WindowStaysOnTopHint
            | Qt.WindowType.NoDropShadowWindowHint
        )
        self.setAttribute(Qt.WidgetAttribute.WA_TranslucentBackground)
        self.setAttribute(Qt.WidgetAttribute.WA_ShowWithoutActivating)
        self.setAttribute(Qt.WidgetAttribute.WA_MacAlwaysShowToolWindow)
        self.setContextMenuPolicy(Qt.ContextMenuPolicy.NoContextMenu)
        self.setAcceptDrops(False)
        self._file = place_file
        # Where the user put it. It goes back there when a monitor that had gone returns.
        self._chosen = load_place(place_file)
        self._place = on_screen(self._chosen, _screens())
        self._put(self._place)
        self.set_outline([])
        self._refit = QTimer(self, singleShot=True, interval=_SCREENS_SETTLE_MS)
        self._refit.timeout.connect(self._fit)
        application = QGuiApplication.instance()
        assert isinstance(application, QGuiApplication)
        application.screenAdded.connect(self._watch)
        application.screenRemoved.connect(self._refit_soon)
        for screen in application.screens():
            self._watch(screen)

    def set_outline(self, boxes: Iterable[Sequence[int]]) -> None:
        # An empty mask would mean no mask, and an invisible window that swallows clicks.
        region = QRegion(0, 0, 1, 1)
        for x, y, width, height in boxes:
            region = region.united(QRegion(x, y, width, height))
        if region != self.mask():
            self.setMask(region)
            self.repaint()  # what the old mask hid is stale

    def drag(self, grasped: QPoint) -> None:
        """Bring this point of the window under the pointer."""
        if QGuiApplication.platformName().startswith("wayland"):
            self.windowHandle().startSystemMove()  # there a window cannot place itself
            return
        corner, now = QCursor.pos() - grasped, self._place.window()
        self._put(
            Placement(x=self._place.x + corner.x() - now.x, y=self._place.y + corner.y() - now.y, size=self._place.size)
        )

    def set_size(self, size: int) -> None:
        self._put(self._place.resized(size))

    def settle(self) -> None:
        """After a drag or a resize: back within a screen, and remembered."""
        self._chosen = on_screen(self._place, _screens() or [self._place.window()])
        self._put(self._chosen)
        save_place(self._file, self._chosen)

    def closeEvent(self, event: QCloseEvent) -> None:
        """Closing a tool window would leave the program running, with the microphone on."""
        QGuiApplication.exit()

    def _put(self, place: Placement) -> None:
        self._place, box = place, place.window()
        self.setGeometry(box.x, box.y, box.width, box.height)

    def _watch(self, screen: QScreen) -> None:
        screen.availableGeometryChanged.connect(self._refit_soon)
        self._refit_soon()

    def _refit_soon(self) -> None:
        self._refit.start()

    def _fit(self) -> None:
        if screens := _screens():
            self._put(on_screen(self._chosen, screens))


def _screens() -> list[Box]:
    """The primary one first, without their panels."""
    areas = (screen.availableGeometry() for screen in QGuiApplication.screens())
    return [Box(area.x(), area.y(), area.width(), area.height()) for area in areas]


class Menu(QMenu):
    """Of the tray and of a right click. The page sends its items, already in the user's language."""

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
