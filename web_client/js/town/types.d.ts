// What the routes of the town and the economy answer, under the page's names.

import type { Schema } from "../types.js";

export type { Persona } from "../types.js";

export type Point = { x: number; y: number };

export type Town = Schema["TownSnapshot"];
export type Place = Schema["TownPlace"];
export type Resident = Schema["TownResident"];
export type Step = Schema["ResidentStep"];
export type Talk = Schema["TownTalk"];
export type Line = Schema["TownLine"];
export type Entry = Schema["TownRecordEntry"];
export type Goods = Schema["TownGoods"];

export type Purse = Schema["PurseContents"];
export type Good = Omit<Schema["BagItem"], "amount">;
export type MarketGood = Schema["GoodForSale"];
export type Bounty = Schema["PostedBounty"];
