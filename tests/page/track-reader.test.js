import assert from "node:assert/strict";
import { test } from "node:test";

import { downsampler } from "../../web_client/js/call/track-reader.js";

/** Two seconds of a tone at half of full scale, given in pieces of 10 ms. */
function sent(rate, pitch) {
  const samples = [];
  const take = downsampler(rate, (frame) => samples.push(...frame));
  for (let start = 0; start < 2 * rate; start += rate / 100)
    take(
      Float32Array.from({ length: rate / 100 }, (_, at) => Math.sin((2 * Math.PI * pitch * (start + at)) / rate) / 2),
    );
  return samples.map((each) => each / 32_767);
}

for (const rate of [16_000, 44_100, 48_000]) {
  test(`sound at ${rate} Hz keeps its length, pitch and level, with no seams`, () => {
    const samples = sent(rate, 1000);
    assert.equal(samples.length, 32_000 - 320);
    assert.ok(Math.abs(Math.hypot(samples[0], samples[4]) - 0.5) < 0.01);
    assert.ok(samples.slice(16).every((each, at) => Math.abs(each - samples[at]) < 0.003));
  });
}

test("what is too high for 16 kHz does not fold back into speech", () => {
  assert.ok(Math.max(...sent(48_000, 12_000)) < 0.005);
});
