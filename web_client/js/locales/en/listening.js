export default {
  "listening.title": "Listening",
  "listening.default": "As the server is set",
  "listening.open": "Open microphone",
  "listening.wake": "When I say “{name}”",
  "listening.push-to-talk": "Push to talk",
  "listening.wakeHint": "Other talk is not kept. Follow-ups need no name; say “go to sleep” when you are done.",
  "listening.wakeUp": "Wake up",
  "status.dozing": "Dozing. Say “{name}” to talk",
};
