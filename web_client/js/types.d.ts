// What the server takes and sends, under the page's names. `npm run check` makes "#openapi" from the server's schema.

import type { components, paths } from "#openapi";

export type Schema = components["schemas"];

export type Me = Schema["Identity"];
export type Persona = Schema["PersonaSummary"];
export type Status = Schema["Status"];
export type Scene = Schema["SceneStatus"];
export type Message = Schema["HistoryMessage"];
export type Memory = Schema["MemoryItem"];
export type Voice = Schema["VoiceSummary"];
export type ListedVoice = Schema["ListedVoice"];
export type Notice = Schema["Notice"];
export type Progress = Schema["ModelProgress"];

/** The page adds `offline`, for a server that does not answer. */
export type Health = Omit<Schema["Health"], "status"> & { status: Schema["Health"]["status"] | "offline" };

export type Settings = Schema["SettingsView"];
export type SettingName = keyof Settings["values"];
/** As a form gives them: the server checks the values. Keys can be set, and never read. */
export type SettingChanges = Partial<Record<SettingName | KeyName<keyof Settings>, string | number | string[] | null>>;
type KeyName<Flag> = Flag extends `${infer Name}_set` ? Name : never;

/** A call's messages are RTVI's. Our own events are the `data` of its `server-message`. */
export type RtviMessage = { type: string; id?: string; data?: any };
export type CallEvent = Schema["CallEvent"];
export type ChatEvent = Schema["ChatEvent"];
export type TurnState = Schema["StateEvent"]["state"];
export type Caption = Omit<Schema["CaptionEvent"], "type">;

// The types of api.js.

export type Method = "GET" | "POST" | "PUT" | "PATCH" | "DELETE";

/** The routes that take a method. */
export type Route<M extends Method> = {
  [R in keyof paths]: paths[R][Lowercase<M>] extends { responses: unknown } ? R : never;
}[keyof paths];

type Operation<M extends Method, R extends keyof paths> = paths[R][Lowercase<M>];
type Json<Holder> = Holder extends { content: { "application/json": infer Value } } ? Value : null;

type Options<Op> = (Op extends { parameters: infer Parameters }
  ? Pick<Parameters, keyof Parameters & ("path" | "query")>
  : never) &
  (Op extends { requestBody: { content: { "application/json": infer Body } } } ? { body: Body } : { file?: Blob }) & {
    signal?: AbortSignal;
  };

/** The options may be left out if none of them is required. */
export type Arguments<M extends Method, R extends keyof paths> =
  {} extends Options<Operation<M, R>> ? [options?: Options<Operation<M, R>>] : [options: Options<Operation<M, R>>];

/** The JSON of a success, or null for one that has none. */
export type Answer<M extends Method, R extends keyof paths> =
  Operation<M, R> extends { responses: infer Responses }
    ? Json<Responses[keyof Responses & (200 | 201 | 202 | 204)]>
    : never;
