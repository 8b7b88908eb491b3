// Who is at this page: the owner, or a member of the household.

import { request } from "../api.js";

/** @typedef {{user: string, owner: boolean, open_to_household: boolean, local_certificate: boolean}} Me */

/** @type {Promise<Me> | null} */
let asked = null;

/** It marks the page, whose styles then hide what a member cannot use. A failure is not remembered. */
export function whoAmI() {
  return (asked ??= request("GET", "/api/me").then(
    (/** @type {Me} */ me) => {
      document.body.classList.toggle("member", !me.owner);
      return me;
    },
    (error) => {
      asked = null;
      throw error;
    },
  ));
}

export const isMember = () => document.body.classList.contains("member");

/**
 * The owner's persona is a setting, and a member's is their own.
 * @param {string} persona
 */
export const choosePersona = async (persona) => request("PATCH", (await whoAmI()).owner ? "/api/settings" : "/api/me", { persona });
