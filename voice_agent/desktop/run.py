"""The window's life, from opening to Quit."""

import os
import signal
import sys
from pathlib import Path

import shiboken6
from PySide6.QtCore import QTimer
from PySide6.QtGui import QIcon
from PySide6.QtWidgets import QApplication, QSystemTrayIcon

from voice_agent.bundled import bundled
from voice_agent.desktop.backend import OwnServer, ServerAddress
from voice_agent.desktop.bridge import Bridge
from voice_agent.desktop.page import CompanionPage, open_profile
from voice_agent.desktop.window import Window

# Python handles Ctrl+C only when it gets to run, which in Qt's loop is on this tick.
_TICK_MS = 300


def show(folder: Path, address: ServerAddress, server: OwnServer | None) -> int:
    """Until the user quits. Returns the exit status."""
    _prepare_environment()
    application = QApplication(["voice-agent"])
    application.setQuitOnLastWindowClosed(False)
    application.setWindowIcon(QIcon(str(bundled("web_client") / "art" / "favicon.svg")))
    window, profile = Window(folder / "window.json"), open_profile(folder / "browser")
    bridge = Bridge(window, address, server)
    page = CompanionPage(profile, address, bridge)
    window.setPage(page)
    # It appears by itself if a tray does, as one may a moment after log-in.
    tray = QSystemTrayIcon(application.windowIcon())
    tray.setContextMenu(bridge.menu)
    tray.setToolTip("voice-agent")
    page.titleChanged.connect(
        lambda title: tray.setToolTip(title if title.endswith("· voice-agent") else "voice-agent")
    )
    tray.show()
    tick = QTimer(interval=_TICK_MS)
    tick.timeout.connect(bridge.check_server)
    tick.start()
    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, lambda *_: application.exit())
    page.open()
    window.show()
    try:
        return application.exec()
    finally:
        # In this order: the profile writes out the page's choices only once no page uses it.
        for each in (tray, page, window, profile):
            shiboken6.delete(each)


def _prepare_environment() -> None:
    if sys.platform != "linux":
        return
    # Wayland lets no window place itself or stay on top, but XWayland does.
    if os.environ.get("DISPLAY"):
        os.environ.setdefault("QT_QPA_PLATFORM", "xcb;wayland")
    if os.geteuid() == 0:
        os.environ.setdefault("QTWEBENGINE_DISABLE_SANDBOX", "1")  # Chromium will not start as root with it
