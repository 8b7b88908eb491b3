"""A live call: its life, and what its client and the rest of the program may do with it.

It knows nothing of WebRTC.
"""

import asyncio
from collections.abc import Callable, Sequence

import numpy as np

from tts import audio
from tts.errors import VoiceError
from tts.speaker import Speaker
from voice_agent import asr
from voice_agent.asr.recognizer import Recognizer
from voice_agent.call import timing
from voice_agent.call.group.group import Group
from voice_agent.call.group.guests import GuestRegistry
from voice_agent.call.group.moderator import Moderator
from voice_agent.call.live import LiveCalls
from voice_agent.call.reply import Reply
from voice_agent.call.runner import TurnRunner
from voice_agent.call.signs import Signs
from voice_agent.call.tasks import CallTasks
from voice_agent.call.wake_gate import Mode, WakeGate
from voice_agent.dialogue import pipeline
from voice_agent.dialogue.conversation import Conversation
from voice_agent.dialogue.events import Listener, Notice, PersonaChanged
from voice_agent.dialogue.greeting import greet as greeting_for
from voice_agent.dialogue.pipeline import Exchange
from voice_agent.errors import VoiceAgentError

SpeakerFactory = Callable[[Callable[[], Sequence[str]], Callable[[VoiceError], None]], Speaker]


class Session:
    def __init__(
        self,
        conversation: Conversation,
        recognizer: Recognizer,
        make_speaker: SpeakerFactory,
        live: LiveCalls,
        emit: Listener,
        guest_registry: GuestRegistry | None = None,
    ) -> None:
        self._tasks = CallTasks(self._report)
        self._spawn = self._tasks.spawn
        self.group = Group(conversation, lambda choose: make_speaker(choose, self._report), emit, self._spawn)
        self.moderator = Moderator(self, self.group, guest_registry, self._spawn)
        self.emit = emit
        self._live = live
        self.wake_gate = WakeGate(self.group.asr_profile)
        self._turns = TurnRunner(
            self.group, self.moderator, self.wake_gate, recognizer, self._tasks, emit, self._show_state
        )
        self._machine = self._turns.machine
        self._signs = Signs(emit, conversation.memory)
        self._quiet = 0  # samples since either side last had the floor
        self._ticked = asyncio.Event()
        self._muted = self._started = False
        conversation.listeners.append(emit)
        self.set_mode(conversation.profile().listening)

    @property
    def conversation(self) -> Conversation:
        """The host's."""
        return self.group.host.conversation

    @property
    def speaking(self) -> Conversation | None:
        return self._turns.reply.exchange.conversation if self._turns.reply else None

    @property
    def clock(self) -> float:
        """Seconds of sound from the microphone so far."""
        return self._machine.now / asr.RATE

    @property
    def muted(self) -> bool:
        return self._muted

    @property
    def quiet_seconds(self) -> float:
        """How long neither side has had the floor, on the microphone's clock."""
        return self._quiet / asr.RATE

    def start(self, greet: bool) -> None:
        """The other end is ready to be told things."""
        if not (self._started or self._turns.closed):
            self._started = True
            self._live.add(self)
            self.moderator.open(resumed=not greet)
            for attend in self._live.attendants:
                self._spawn(attend(self))
        self._signs.listening = None
        self._show_state()
        self._spawn(self.group.host.speaker.warm())
        self._spawn(self.conversation.warm())
        if greet and self._machine.idle and (greeting := greeting_for(self.conversation)):
            self._spawn(self._drop_if_late(self._turns.begin(greeting)))

    def hear(self, samples: asr.Samples) -> None:
        """Sound from the microphone, at 16 kHz. It is also the clock, so it must go on in silence."""
        if self._muted:
            samples = np.zeros_like(samples)
        self.wake_gate.passed(len(samples) / asr.RATE, self._machine.idle)
        self._turns.hear(samples)
        self._quiet = self._quiet + len(samples) if self._machine.idle else 0
        self._ticked.set()

    def speak(self, count: int) -> audio.Samples:
        """The next samples for the loudspeaker, at 48 kHz. Whatever is read here counts as heard."""
        return self._turns.speak(count)

    def play(self, exchange: Exchange, aloud: bool = True) -> None:
        """Answer something that was not spoken, such as a typed message, in place of any reply under way."""
        if not self._turns.closed:
            self.interrupt()
            self._turns.begin(exchange, aloud)

    async def until_quiet(self, seconds: float = timing.BREATH_S) -> None:
        """Return once neither side has had the floor for this long, or the call has ended."""
        while not self._turns.closed and not (self._machine.idle and self.quiet_seconds >= seconds):
            self._ticked.clear()
            await self._ticked.wait()

    async def speak_up(
        self, make: Callable[[], Exchange | None], pause: float = timing.BREATH_S, aloud: bool = True
    ) -> Exchange | None:
        """Say something unasked, once the floor is free. `make` is called only then, and may think better of it.

        It returns when the line is over. The exchange's `answer` says how much of it was heard.
        """
        await self.until_quiet(pause)
        if self._turns.closed or (exchange := make()) is None:
            return None
        await asyncio.wait([self._turns.begin(exchange, aloud).task])
        return exchange

    def write(self, text: str, aloud: bool = True) -> None:
        self.play(pipeline.ask(self.group.asked(text)[0], text), aloud)

    def switch(self, conversation: Conversation) -> None:
        """Go on with another persona."""
        if self._turns.closed or conversation is self.conversation:
            return
        self.interrupt()
        self.conversation.listeners.remove(self.emit)
        self.group.change_host(conversation)
        conversation.listeners.append(self.emit)
        self.emit(PersonaChanged(conversation.profile().persona.id))
        self.group.show()
        self.moderator.note_guests()
        self.start(greet=True)

    def voice_changed(self) -> None:
        self._spawn(self.group.host.speaker.warm())
        if self._turns.reply:
            self._turns.reply.follow_voice()

    async def note(self, text: str) -> None:
        """A typed message that is kept for the next turn, and not answered."""
        await self._turns.keep(text, "typed").stored()

    async def redo(self, text: str | None = None) -> None:
        """Answer the user's last message again, or a correction of it."""
        self.interrupt()
        self.play(await pipeline.redo(self.group.addressed, text))

    def interrupt(self) -> None:
        self._turns.interrupt()

    def mute(self, muted: bool) -> None:
        self._muted = muted
        if muted:
            self._turns.do(self._machine.end_turn())
        self._show_state()

    def set_mode(self, mode: Mode) -> None:
        self.wake_gate.set_mode(mode)
        self._turns.do(self._machine.set_push_to_talk(mode == "push-to-talk"))

    def wake(self) -> None:
        self.wake_gate.engage()
        self._show_state()

    def hold_button(self, down: bool) -> None:
        self._turns.do(self._machine.press() if down else self._machine.release())

    async def close(self) -> None:
        if self._turns.closed:
            return
        self._live.discard(self)
        self._started = False
        self.mute(True)
        await self._turns.close()
        self._ticked.set()
        self._signs.close()
        self.conversation.listeners.remove(self.emit)
        self.moderator.close()
        await self._tasks.close()

    async def _drop_if_late(self, greeting: Reply) -> None:
        await asyncio.sleep(timing.GREETING_DEADLINE_S)
        if greeting is self._turns.reply and not greeting.playout.played:
            self.interrupt()

    def _show_state(self) -> None:
        before = self._signs.state
        self._signs.show_state(self._turns.user_speaks, self._turns.reply)
        if (before, self._signs.state) == ("idle", "listening"):
            self._spawn(self.group.addressed.warm())  # the time has moved on, and a connection may have closed
        if self._started:
            self._signs.show_listening(self.wake_gate.mode, not self.wake_gate.dozing, self._muted)

    def _report(self, error: VoiceAgentError | VoiceError) -> None:
        self.conversation.telemetry.tally.failed(error.code)
        self.emit(Notice(error.code, str(error)))


SessionFactory = Callable[[Listener], Session]
