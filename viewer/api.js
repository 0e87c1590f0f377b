// Requests to the server. Addresses are relative, and so carry the token.

/** @typedef {Record<string, string | number>} Parameters */
/**
 * @typedef {object} Raster
 * @property {Uint8Array | Uint16Array | Int32Array | Float32Array} data
 * @property {number} width
 * @property {number} height
 * @property {number} channels
 */

const ARRAYS = { uint8: Uint8Array, uint16: Uint16Array, int32: Int32Array, float32: Float32Array };

/**
 * Throws an Error with the server's message if it refuses.
 * @param {string} route
 * @param {Parameters} parameters
 * @param {AbortSignal} [signal]
 */
export async function request(route, parameters, signal) {
  const body = new URLSearchParams(parameters);
  const response = await fetch(`api/${route}`, { method: 'POST', body, signal }).catch(() => {
    throw new Error('The viewer does not answer. If it has stopped, start “smalti view” again.');
  });
  if (!response.ok) throw new Error((await response.text()) || response.statusText);
  return response;
}

/**
 * A packet's fields. Each of its `arrays` is a Raster.
 * @param {string} route
 * @param {Parameters} [parameters]
 * @param {AbortSignal} [signal]
 * @returns {Promise<any>}
 */
export async function ask(route, parameters = {}, signal = undefined) {
  const buffer = await (await request(route, parameters, signal)).arrayBuffer();
  const zero = new Uint8Array(buffer).indexOf(0);
  const packet = JSON.parse(new TextDecoder().decode(zero < 0 ? buffer : buffer.slice(0, zero)));
  for (const array of Object.values(packet.arrays ?? {})) {
    const Type = ARRAYS[array.type];
    const start = zero + 1 + array.offset;
    const bytes = array.width * array.height * array.channels * Type.BYTES_PER_ELEMENT;
    array.data = new Type(buffer.slice(start, start + bytes));
  }
  return packet;
}
