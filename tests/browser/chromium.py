"""Finding and starting a Chromium that keeps to loopback, and the Node packages that some tests need."""

import os
import shutil
from pathlib import Path

from tests.support import unavailable

NODE_MODULES = Path(__file__).parents[2] / "node_modules"
COMMANDS = ["chromium", "chromium-browser", "google-chrome", "google-chrome-stable", "chrome", "microsoft-edge"]
MAC_APPS = ["Chromium", "Google Chrome", "Microsoft Edge"]
WINDOWS_APPS = ["Chromium/Application/chrome.exe", "Google/Chrome/Application/chrome.exe"]
WINDOWS_APPS += ["Microsoft/Edge/Application/msedge.exe"]
DISABLED = ["WebRtcHideLocalIpsWithMdns", "MediaRouter", "OptimizationHints", "AutofillServerCommunication"]
# Each window would load the address bar's pages and a spare renderer, which doubles the cost of a tab.
DISABLED += ["WebUIOmniboxPopup", "WebUIOmniboxAimPopup", "WebUIOmniboxFullPopup", "InitialWebUI", "AimEnabled"]
DISABLED += ["PreloadTopChromeWebUI", "WebUIReloadButton", "LensOverlay", "SpareRendererForSitePerProcess"]
FLAGS = [
    "--use-fake-device-for-media-stream",
    "--allow-loopback-in-peer-connection",
    f"--disable-features={','.join(DISABLED)}",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-domain-reliability",
    "--disable-sync",
    "--no-pings",
    "--no-proxy-server",
    "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
    "--disable-gpu",
]


def find(playwright):
    if named := os.environ.get("CHROMIUM"):
        return shutil.which(named) or unavailable(f"CHROMIUM is set to {named}, which is not a program")
    folders = [os.environ.get(name) for name in ("PROGRAMFILES", "PROGRAMFILES(X86)", "LOCALAPPDATA")]
    places = [
        *COMMANDS,
        *(f"/Applications/{app}.app/Contents/MacOS/{app}" for app in MAC_APPS),
        *(str(Path(folder, app)) for folder in folders if folder for app in WINDOWS_APPS),
        playwright.chromium.executable_path,
    ]
    return next(filter(None, map(shutil.which, places)), None) or unavailable(
        "no Chromium: install Chromium or Chrome, run `uv run playwright install chromium`, or set CHROMIUM to its path"
    )


async def launch(playwright, microphone_file):
    """Each microphone that the browser opens plays `microphone_file` once, as that file then stands."""
    flags = [*FLAGS, f"--use-file-for-fake-audio-capture={microphone_file}%noloop"]
    return await playwright.chromium.launch(executable_path=find(playwright), args=flags)


def find_shell():
    """Chromium's headless shell, if it is installed. With no window to build, a tab costs about a quarter less."""
    return None if os.environ.get("CHROMIUM") else shutil.which("chromium-headless-shell")


async def launch_shell(playwright, shell):
    """It cannot ask for a permission, so it always grants the microphone."""
    return await playwright.chromium.launch(executable_path=shell, args=[*FLAGS, "--use-fake-ui-for-media-stream"])


def node_package(name):
    path = NODE_MODULES / name
    if not path.exists():
        unavailable(f"{name} is missing: install Node 20 or later and run npm install")
    return path
