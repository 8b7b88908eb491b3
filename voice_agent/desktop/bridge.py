"""All that the page may ask of the window. web_client/js/companion/desktop.js is the other end."""

import json

from PySide6.QtCore import QObject, QPoint, QUrl, Signal, Slot
from PySide6.QtGui import QCursor, QDesktopServices, QGuiApplication

from voice_agent.desktop.backend import OwnServer, ServerAddress
from voice_agent.desktop.window import QUIT, Menu, Window


class Bridge(QObject):
    chosen = Signal(str)
    server_stopped = Signal(str)

    def __init__(self, window: Window, address: ServerAddress, server: OwnServer | None) -> None:
        super().__init__()
        self._window, self._address, self._server = window, address, server
        self._reported = False
        self._page_is_up = False
        self.menu = Menu(self._choose)

    def check_server(self) -> None:
        if self._server is None or self._reported or self._server.running:
            return
        self._reported = True
        if self._page_is_up:
            self.server_stopped.emit(self._server.reason)
        else:
            QGuiApplication.exit(1)  # there is no page to say it in, and never will be

    @Slot(str)
    def set_outline(self, boxes: str) -> None:
        self._window.set_outline(json.loads(boxes))

    @Slot(str)
    def set_menu(self, items: str) -> None:
        self._page_is_up = True
        self.menu.set_items(json.loads(items))

    @Slot()
    def show_menu(self) -> None:
        self.menu.popup(QCursor.pos())

    @Slot(int, int)
    def drag(self, x: int, y: int) -> None:
        self._window.drag(QPoint(x, y))

    @Slot(int)
    def resize(self, size: int) -> None:
        self._window.set_size(size)

    @Slot()
    def settle(self) -> None:
        self._window.settle()

    @Slot()
    def open_page(self) -> None:
        QDesktopServices.openUrl(QUrl(self._address.link))

    @Slot()
    def restart_server(self) -> None:
        if self._server and not self._server.running:
            self._server.start()
            self._reported = False

    def _choose(self, id: str) -> None:
        if id == QUIT:
            QGuiApplication.exit()
        else:
            self.chosen.emit(id)
