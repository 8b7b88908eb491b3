// Who is at this page: the owner, or a member of the household.

import { request } from "../api.js";
import { update } from "../store.js";

/** @import { Me } from "../types.js" */

/** @type {Promise<Me> | null} */
let asked = null;

/** The server is asked once. A failure is not remembered. */
export function whoAmI() {
  return (asked ??= request("GET", "/api/me").then(
    (me) => {
      update({ me });
      return me;
    },
    (error) => {
      asked = null;
      throw error;
    },
  ));
}
