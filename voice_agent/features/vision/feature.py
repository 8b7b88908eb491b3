"""What vision adds to the app."""

from voice_agent.app import App
from voice_agent.feature import Feature
from voice_agent.features.vision.model import VisionModel
from voice_agent.features.vision.sharing import Sharing
from voice_agent.features.vision.skill import Look, LookRouter


class VisionFeature(Feature):
    def __init__(self, app: App) -> None:
        self.sharing = Sharing()
        self.model = VisionModel(lambda: app.settings)
        self.router = LookRouter(lambda: app.memory.embedder, app.settings.models_dir / ".examples" / "vision")
        self.skills = [Look(self.sharing, self.model, self.router)]

    async def close(self) -> None:
        await self.model.close()
        await self.router.close()


create = VisionFeature
