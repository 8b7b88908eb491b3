// A page built on Pipecat's official client alone. It reports to the test what the client's callbacks are given.

import { PipecatClient } from "@pipecat-ai/client-js";
import { SmallWebRTCTransport, WavMediaManager } from "@pipecat-ai/small-webrtc-transport";

const WATCHED = [
  "onBotReady",
  "onUserStartedSpeaking",
  "onUserStoppedSpeaking",
  "onUserTranscript",
  "onBotStartedSpeaking",
  "onBotStoppedSpeaking",
  "onBotOutput",
  "onServerMessage",
  "onError",
];

window.client = new PipecatClient({
  transport: new SmallWebRTCTransport({ mediaManager: new WavMediaManager(), iceServers: [] }),
  enableMic: true,
  enableCam: false,
  callbacks: {
    ...Object.fromEntries(WATCHED.map((name) => [name, (data) => window.reportCallback(name, data)])),
    onTrackStarted(track, participant) {
      if (track.kind !== "audio" || participant?.local) return;
      document.querySelector("audio").srcObject = new MediaStream([track]);
    },
  },
});
