// The shapes that the server sends.

/**
 * @typedef {"idle" | "listening" | "thinking" | "speaking"} TurnState
 * @typedef {{id: string, role: "user" | "assistant", text: string, interrupted: boolean, time: string, speaker?: string, overheard?: boolean}} Message
 * @typedef {{messages: Message[], more: boolean}} HistoryPage
 * @typedef {{user: string, owner: boolean, open_to_household: boolean, local_certificate: boolean}} Me
 * @typedef {{code: string, text: string}} Notice
 * @typedef {{name: string, stage: "download" | "convert", done: number, total: number | null}} Progress
 * @typedef {{status: "ready" | "starting" | "failed" | "offline", code?: string, detail?: string, progress?: Progress[]}} Health
 * @typedef {{message_id: string, text: string, duration_ms: number}} Caption
 * @typedef {{total_ms: number, stages: Record<string, number>}} Latency
 * @typedef {{type: string, id?: string, data?: any}} RtviMessage
 */

/**
 * @typedef {object} Persona
 * @property {string} id
 * @property {string} name
 * @property {string[]} aliases
 * @property {string} language
 * @property {string} description
 * @property {string | null} avatar
 * @property {Record<string, string>} sprites by emotion
 * @property {string | null} vrm
 * @property {string} face_revision
 * @property {boolean} active
 * @property {boolean} bundled
 * @property {boolean} own whether the user has a folder for it, which for a bundled one is an edited copy
 * @property {string | null} problem
 */

/**
 * @typedef {object} Voice
 * @property {string} id
 * @property {string} name
 * @property {string} engine
 * @property {string} language
 * @property {"folder" | "environment" | "catalogue"} source
 * @property {boolean} installed
 * @property {string[]} emotions
 * @property {string | null} problem
 * @property {boolean} active
 */

/**
 * @typedef {{label: string, next: string[], labels: Record<string, string>, since: string, until: string | null, note: string}} Scene
 * @typedef {object} Status
 * @property {Scene | null} scene
 * @property {Record<string, number> | null} vitals
 * @property {(typeof import("./personas/status.js").EMOTIONS)[number]} emotion
 * @property {string[]} warnings
 * @property {"awake" | "resting"} activity
 * @property {string[]} care_actions
 */

/**
 * @typedef {object} Memory
 * @property {string} id
 * @property {"message" | "fact" | "summary" | "diary" | "seed" | "world"} kind
 * @property {string} time
 * @property {string} text
 * @property {boolean} pinned
 * @property {boolean} permanent
 * @property {Message["role"]} [role]
 * @property {string} [speaker]
 * @property {"general" | "scenario" | "episodic"} [scope]
 * @property {string | null} [key] shared by the versions of one fact
 * @property {string[]} [situation]
 * @property {boolean} [superseded]
 * @property {string[]} [sources] ids of messages
 */

/**
 * @typedef {object} MemoryStatus
 * @property {"off" | "loading" | "indexing" | "ready" | "failed"} embeddings
 * @property {Record<string, number>} counts by kind
 * @property {number} waiting
 * @property {string | null} notice
 */

/**
 * @typedef {Record<string, string | number | string[] | null>} SettingValues
 * @typedef {OpenSettings & Record<`${string}_api_key_set`, boolean>} Settings
 * @typedef {object} OpenSettings
 * @property {SettingValues} values
 * @property {string[]} locked
 * @property {{name: string, size: number | string, installed: boolean}[]} asr_models
 * @property {Notice[]} notices
 */

/**
 * An event of the conversation, from a call's data channel or from a typed message's stream.
 * @typedef {{type: "state", state: TurnState}
 *   | {type: "message", message: Message}
 *   | {type: "message-removed", id: string}
 *   | {type: "caption"} & Caption
 *   | {type: "latency"} & Latency
 *   | {type: "notice"} & Notice
 *   | {type: "status", persona: string, status: Status}
 *   | {type: "persona", persona: string}
 *   | {type: "group", guests: string[], speaker: string}
 *   | {type: "delta", text: string}
 *   | {type: "done", reply: string, skill?: string}
 *   | {type: "error", code: string, detail: string}
 *   | {type: "replaced"}} ServerEvent
 */

export {};
