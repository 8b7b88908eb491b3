import assert from "node:assert/strict";
import { test } from "node:test";

import { linkTo, request, stream } from "../../web_client/js/api.js";
import { holdRequests } from "./support.js";

test("a name stays one part of an address, whatever is in it", () => {
  const link = linkTo("/api/memory/items/{id}", { path: { id: "a/b?c#$&" }, query: { persona: "小 &=" } });
  assert.equal(link, "/api/memory/items/a%2Fb%3Fc%23%24%26?persona=%E5%B0%8F+%26%3D");
});

test("a query repeats a list's name, keeps false and zero, and leaves out what is undefined", () => {
  const query = { kind: ["seed", "world"], pinned: false, offset: 0, user: undefined };
  assert.equal(linkTo("/api/memory/items", { query }), "/api/memory/items?kind=seed&kind=world&pinned=false&offset=0");
  assert.equal(linkTo("/api/memory/items", { query: { kind: [] } }), "/api/memory/items");
});

test("a body goes as JSON and a file as it is, and an answer with no content is null", async () => {
  const requests = holdRequests();
  const file = new Blob(["{}"]);
  const answers = [
    request("PATCH", "/api/me", { body: { persona: "pip" } }),
    request("POST", "/api/memory/import", { file }),
  ];
  for (const { respond } of requests) await respond(new Response(null, { status: 204 }));
  assert.deepEqual(await Promise.all(answers), [null, null]);
  assert.deepEqual(
    requests.map(({ headers, body }) => [headers.get("Content-Type"), body]),
    [
      ["application/json", '{"persona":"pip"}'],
      ["application/octet-stream", file],
    ],
  );
});

test("a failure has the server's code and sentence, or else the best that is known", async () => {
  const requests = holdRequests();
  const failures = [1, 2, 3].map(() => request("GET", "/api/me").catch(({ code, message }) => [code, message]));
  await requests[0].answer({ code: "storage", detail: "The disk is full." }, 507);
  await requests[1].respond(new Response("<h1>A proxy's page</h1>", { status: 413 }));
  requests[2].fail();
  assert.deepEqual(await Promise.all(failures), [
    ["storage", "The disk is full."],
    ["too_large", "HTTP 413"],
    ["offline", ""],
  ]);
});

test("a stream's events come whole, even if its bytes come one by one", async () => {
  const requests = holdRequests();
  const bytes = new TextEncoder().encode('data: {"text":"你好"}\n\n: ping\n\ndata: {"text":"!"}\r\n\r\n');
  const texts = [];
  const reading = (async () => {
    for await (const { text } of stream("/api/chat", { body: { message: "hi" } })) texts.push(text);
  })();
  await requests[0].respond(new Response(ReadableStream.from([...bytes].map((byte) => Uint8Array.of(byte)))));
  await reading;
  assert.deepEqual(texts, ["你好", "!"]);
});
