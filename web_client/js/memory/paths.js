// The addresses of the memory routes.

/**
 * @param {string} persona its id, always named so that a switch elsewhere cannot redirect a deletion
 * @param {string} route
 * @param {Record<string, string | number | boolean>} [query]
 */
export function memoryPath(persona, route, query = {}) {
  const pairs = Object.entries({ persona, ...query }).map(([name, value]) => [name, String(value)]);
  return `/api/memory${route}?${new URLSearchParams(pairs)}`;
}

/** @param {{id: string}} item */
export const itemRoute = ({ id }) => `/items/${encodeURIComponent(id)}`;
