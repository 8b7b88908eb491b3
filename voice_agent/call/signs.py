"""What a call's client has been told of its state, so that only changes are sent."""

from voice_agent.call.reply import Reply
from voice_agent.call.wake_gate import Mode
from voice_agent.dialogue.events import Listener, ListeningChanged, State, StateChanged
from voice_agent.memory.learning import LearningMemory


class Signs:
    def __init__(self, emit: Listener, memory: LearningMemory) -> None:
        self.listening: tuple[Mode, bool, bool] | None = None
        self._emit = emit
        self._idle = memory.idle
        self.state: State = "idle"

    def show_state(self, user_speaks: bool, reply: Reply | None) -> None:
        state: State = "idle"
        if user_speaks:
            state = "listening"
        elif reply:
            state = "speaking" if reply.playout.played else "thinking"
        if state != self.state:
            before, self.state = self.state, state
            self._idle.mark(self, state != "idle")
            self._emit(StateChanged(before, state))

    def show_listening(self, mode: Mode, awake: bool, muted: bool) -> None:
        if (mode, awake, muted) != self.listening:
            self.listening = mode, awake, muted
            self._emit(ListeningChanged(mode, awake, muted))

    def close(self) -> None:
        self._idle.mark(self, False)
