"""The web page in the window, held to our own origin."""

from pathlib import Path

from PySide6.QtCore import QFile, QIODevice, QObject, Qt, QTimer, QUrl
from PySide6.QtNetwork import QSslCertificate
from PySide6.QtWebChannel import QWebChannel
from PySide6.QtWebEngineCore import (
    QWebEngineCertificateError,
    QWebEngineLoadingInfo,
    QWebEnginePage,
    QWebEnginePermission,
    QWebEngineProfile,
    QWebEngineScript,
    QWebEngineSettings,
)

from voice_agent.desktop.backend import ServerAddress, first_certificate

_RETRY_MS = 1000
_CONNECT = """
window.desktopShell = new Promise((resolve) => {
  new QWebChannel(qt.webChannelTransport, ({ objects }) => resolve(objects.shell));
});
"""


def open_profile(folder: Path) -> QWebEngineProfile:
    """On disk for the page's own choices, such as the microphone. The token's cookie is not kept."""
    profile = QWebEngineProfile("voice-agent")
    profile.setPersistentStoragePath(str(folder))
    profile.setCachePath(str(folder))
    profile.setHttpCacheType(QWebEngineProfile.HttpCacheType.MemoryHttpCache)
    profile.setPersistentCookiesPolicy(QWebEngineProfile.PersistentCookiesPolicy.NoPersistentCookies)
    profile.setPersistentPermissionsPolicy(QWebEngineProfile.PersistentPermissionsPolicy.StoreInMemory)
    return profile


class CompanionPage(QWebEnginePage):
    def __init__(self, profile: QWebEngineProfile, address: ServerAddress, shell: QObject) -> None:
        super().__init__(profile)
        self._address = address
        self.setBackgroundColor(Qt.GlobalColor.transparent)
        self.settings().setAttribute(QWebEngineSettings.WebAttribute.PlaybackRequiresUserGesture, False)
        self.settings().setAttribute(QWebEngineSettings.WebAttribute.ErrorPageEnabled, False)
        self.settings().setAttribute(QWebEngineSettings.WebAttribute.NavigateOnDropEnabled, False)
        self.permissionRequested.connect(self._decide)
        self.certificateError.connect(self._check_certificate)
        self.loadingChanged.connect(self._retry_if_failed)
        self.renderProcessTerminated.connect(self._open_later)
        channel = QWebChannel(self)
        channel.registerObject("shell", shell)
        self.setWebChannel(channel)
        self.scripts().insert(_channel_script())

    def open(self) -> None:
        self.load(QUrl(self._address.link))

    def acceptNavigationRequest(self, url: QUrl | str, kind: QWebEnginePage.NavigationType, main_frame: bool) -> bool:
        return self._is_ours(QUrl(url)) and QUrl(url).path() == "/"

    def _is_ours(self, url: QUrl) -> bool:
        return _origin(url) == _origin(QUrl(self._address.origin))

    def _decide(self, permission: QWebEnginePermission) -> None:
        microphone = permission.permissionType() == QWebEnginePermission.PermissionType.MediaAudioCapture
        if microphone and self._is_ours(permission.origin()):
            permission.grant()
        else:
            permission.deny()

    def _check_certificate(self, error: QWebEngineCertificateError) -> None:
        path = self._address.certificate
        if path and error.certificateChain()[:1] == [QSslCertificate(first_certificate(path).encode())]:
            error.acceptCertificate()
        else:
            error.rejectCertificate()

    def _retry_if_failed(self, info: QWebEngineLoadingInfo) -> None:
        if info.status() == QWebEngineLoadingInfo.LoadStatus.LoadFailedStatus and self._is_ours(info.url()):
            self._open_later()

    def _open_later(self) -> None:
        QTimer.singleShot(_RETRY_MS, self, self.open)


def _origin(url: QUrl) -> tuple[str, str, int]:
    return url.scheme(), url.host(), url.port(443 if url.scheme() == "https" else 80)


def _channel_script() -> QWebEngineScript:
    """A page that came over HTTP may not load Qt's own script from `qrc:`."""
    file = QFile(":/qtwebchannel/qwebchannel.js")
    file.open(QIODevice.OpenModeFlag.ReadOnly)
    script = QWebEngineScript()
    script.setSourceCode(bytes(file.readAll().data()).decode() + _CONNECT)
    script.setInjectionPoint(QWebEngineScript.InjectionPoint.DocumentCreation)
    script.setWorldId(QWebEngineScript.ScriptWorldId.MainWorld)
    return script
