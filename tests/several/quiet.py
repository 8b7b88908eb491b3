"""`voice-agent` with stand-ins for the speech models, so that it starts quickly."""

from tests.server.served import fake_speech
from voice_agent.app import App
from voice_agent.cli import main


async def stand_in(app, *_):
    fake_speech(app)


if __name__ == "__main__":
    App.load_recognizer = App._warm_voice = stand_in
    main()
