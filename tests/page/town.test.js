import assert from "node:assert/strict";
import { test } from "node:test";

import { along, distance, Island, seededRandom } from "../../web_client/js/town/geography.js";
import { Clock } from "../../web_client/js/town/parts.js";

/** Places anywhere on the town file's 100 by 100, joined by one chain of roads. */
function randomTown(seed) {
  const random = seededRandom(`town ${seed}`);
  const places = Array.from({ length: 1 + (seed % 12) }, (_, index) => {
    return { id: `place ${index}`, kind: index % 4 ? "house" : "harbour", x: random() * 100, y: random() * 100 };
  });
  return { places, roads: places.slice(1).map(({ id }, index) => [places[index].id, id]) };
}

test("any town's places and roads are on dry land, and its island is inside the picture", () => {
  for (let seed = 0; seed < 60; seed++) {
    const island = new Island(randomTown(seed));
    const { x, y, width, height } = island.box;
    for (const point of [...island.places.values(), ...island.roads.flat()])
      assert.ok(island.inland(point) > 0, `seed ${seed}`);
    for (const point of island.shore(0))
      assert.ok(point.x > x && point.x < x + width && point.y > y && point.y < y + height);
    assert.ok(island.inland({ x, y }) < 0, `seed ${seed}`);
  }
});

test("a road runs from door to door, and is the same from either end", () => {
  const island = new Island(randomTown(2));
  const [there, back] = [island.way(["place 0", "place 1"]), island.way(["place 1", "place 0"]).reverse()];
  assert.ok(
    distance(there[0], island.places.get("place 0")) + distance(there.at(-1), island.places.get("place 1")) < 1e-6,
  );
  assert.ok(there.every((point, index) => distance(point, back[index]) < 1e-6));
  assert.deepEqual(island.way(["place 0", "demolished", "place 1"]), there);
});

test("no scenery may stand on a place or a road", () => {
  const island = new Island(randomTown(5));
  assert.ok([...island.places.values(), ...island.roads.flat()].every((point) => !island.isClear(point)));
  assert.ok(island.isClear(island.box));
});

test("a walker covers legs of any length at an even pace, and stops at the end", () => {
  const way = [
    { x: 0, y: 0 },
    { x: 30, y: 0 },
    { x: 30, y: 10 },
  ];
  assert.deepEqual(
    [0, 0.375, 0.875, 1.5].map((share) => along(way, share)),
    [way[0], { x: 15, y: 0 }, { x: 30, y: 5 }, way[2]],
  );
});

test("the clock runs on between ticks, waits at the next, and stands while the town is off", (t) => {
  let now = 0;
  t.mock.method(performance, "now", () => now);
  const town = { time: "2030-03-04T09:00:00Z", speed: 60, settings: { town: "on" } };
  const clock = new Clock();
  const secondsPast = () => (clock.now() - Date.parse(town.time)) / 1000;
  clock.follow(town);
  now += 1000;
  assert.equal(secondsPast(), 60);
  clock.follow({ ...town, settings: { town: "off" } });
  now += 1000;
  assert.equal(secondsPast(), 60);
  clock.follow(town);
  now += 60_000;
  assert.equal(secondsPast(), 299.999);
});
