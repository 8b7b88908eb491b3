// Runs before a page's own scripts. It lets a test speak, record what plays, and see the data channel's traffic.

(() => {
  const RATE = 16000;
  const SLICE_MS = 400;
  let context, voice, recorder, slices;
  const bytesOf = (base64) => Uint8Array.from(atob(base64), (byte) => byte.charCodeAt(0));

  const createDataChannel = RTCPeerConnection.prototype.createDataChannel;
  RTCPeerConnection.prototype.createDataChannel = function (...options) {
    const channel = createDataChannel.apply(this, options);
    const send = channel.send.bind(channel);
    channel.send = (text) => {
      if (window.probe.unplugged === channel) return;
      window.reportTraffic("sent", text);
      send(text);
    };
    channel.addEventListener("message", ({ data }) => window.reportTraffic("received", data));
    window.probe.channel = channel;
    return channel;
  };

  document.addEventListener("securitypolicyviolation", (event) => {
    reportError(new Error(`CSP: ${event.violatedDirective} ${event.blockedURI}`));
  });

  window.probe = {
    /** Replace the microphone's sound, after the browser has made its usual checks, by what `speak` is given. */
    takeOverMicrophone() {
      const devices = navigator.mediaDevices;
      if (!devices) return;
      const getUserMedia = devices.getUserMedia.bind(devices);
      devices.getUserMedia = async (constraints) => {
        window.probe.constraints = constraints.audio;
        for (const track of (await getUserMedia(constraints)).getTracks()) track.stop();
        context ??= new AudioContext();
        voice = context.createMediaStreamDestination();
        // With no source connected, the track would deliver no sound at all rather than silence.
        const silence = new ConstantSourceNode(context, { offset: 0 });
        silence.connect(voice);
        silence.start();
        return voice.stream;
      };
    },

    unplugMicrophone() {
      voice.stream.getTracks()[0].dispatchEvent(new Event("ended"));
    },

    drop(name, base64) {
      const dataTransfer = new DataTransfer();
      dataTransfer.items.add(new File([bytesOf(base64)], name));
      document.activeElement.dispatchEvent(new DragEvent("drop", { dataTransfer, bubbles: true, cancelable: true }));
    },

    speak(base64) {
      const samples = new Float32Array(bytesOf(base64).buffer);
      const buffer = new AudioBuffer({ length: samples.length, sampleRate: RATE });
      buffer.copyToChannel(samples, 0);
      const source = new AudioBufferSourceNode(context, { buffer });
      source.connect(voice);
      source.start();
      return new Promise((resolve) => (source.onended = () => resolve()));
    },

    record() {
      const audio = document.querySelector("audio");
      if (audio.paused || audio.muted || !audio.volume) throw new Error("The page is not playing its audio");
      if (recorder) recorder.ondataavailable = null;
      recorder?.stop();
      recorder = new MediaRecorder(audio.srcObject);
      slices = [];
      recorder.ondataavailable = ({ data }) => slices.push(data);
      recorder.start(SLICE_MS);
    },

    async recording() {
      await new Promise((resolve) => recorder.addEventListener("dataavailable", resolve, { once: true }));
      const data = new Blob(slices);
      const sound = await new OfflineAudioContext(1, 1, RATE).decodeAudioData(await data.arrayBuffer());
      const bytes = new Uint8Array(sound.getChannelData(0).buffer);
      return btoa(Array.from(bytes, (byte) => String.fromCharCode(byte)).join(""));
    },
  };
})();
