// What the town's routes answer. docs/town.md and docs/economy.md describe each field.

/** @typedef {{x: number, y: number}} Point */
/** @typedef {Point & {id: string, name: string, kind: string, outdoors: boolean, uses: string[]}} Place */
/** @typedef {{id: string, name: string, amount: number}} Held */
/** @typedef {{speaker: string, text: string}} Line */
/** @typedef {{id: number, place: string, residents: string[], start: string, lines: (Line & {time: string})[]}} Talk */
/** @typedef {{id: number, time: string, kind: string, place: string | null, text: string, importance: number, lines: Line[]}} Entry */
/** @typedef {{start: string, end: string, place: string, doing: string, why: string | null}} Slot */
/**
 * @typedef {object} Step
 * @property {string} time
 * @property {string[]} perceived
 * @property {string[]} recalled
 * @property {string} decided
 * @property {"move" | "talk" | "use" | "wait"} action
 * @property {string | null} target
 * @property {"routine" | "model"} by
 */
/**
 * @typedef {object} Resident
 * @property {string} id
 * @property {string} name
 * @property {string} place
 * @property {{path: string[], start: string, end: string} | null} walk
 * @property {boolean} asleep
 * @property {string} doing
 * @property {Slot[]} plan
 * @property {Step[]} steps
 * @property {{id: string, fondness: number, text: string}[]} relationships
 * @property {number} credits
 * @property {Held[]} goods
 */
/**
 * @typedef {object} Town
 * @property {string} revision
 * @property {string} name
 * @property {Place[]} places
 * @property {[string, string][]} roads
 * @property {Record<"town" | "town_clock" | "town_model" | "town_sharing", string> & {town_calls_per_hour: number}} settings
 * @property {number} speed
 * @property {{state: "on" | "off" | "resting" | "needs_consent", may_cost: boolean, calls_this_hour: number}} model
 * @property {string | null} problem
 * @property {string | null} time
 * @property {number} day
 * @property {{sky: string, text: string} | null} weather
 * @property {Resident[]} residents
 * @property {Talk[]} talks
 * @property {{place: string, time: string, text: string}[]} events
 * @property {Held[]} buildings
 */
/** @typedef {{good: string, name: Record<"en" | "zh", string>, food: boolean}} Good */
/** @typedef {{credits: number, checked_in: boolean, bag: (Good & {amount: number})[]}} Purse */
/** @typedef {Good & {price: number, stock: number}} MarketGood */
/**
 * @typedef {object} Bounty
 * @property {number} id
 * @property {string} good
 * @property {number} amount
 * @property {number} reward
 * @property {"open" | "claimed" | "paid" | "cancelled" | "expired"} state
 * @property {string | null} poster
 * @property {string | null} holder
 * @property {boolean} mine
 * @property {number} seconds_left
 */
/** @typedef {{id: string, name: string, avatar: string | null, vitals: boolean, active: boolean}} Persona */

export {};
