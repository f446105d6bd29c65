/** A WebSocket's subprotocols. The client offers a list in one header, and the server may choose one of them. */
import { Failure } from '../base/errors.js';

export const SUBPROTOCOL_HEADER = 'sec-websocket-protocol';

/** @param {unknown} header */
export const subprotocolsIn = (header) => String(header ?? '').match(/[^\s,](?:[^,]*[^\s,])?/g) ?? [];

/**
 * The message names none of them, since one may be a token.
 * @param {unknown} offered the request's header
 * @param {string} chosen the answer's, or nothing
 */
export const refuseSubprotocol = (offered, chosen) =>
  chosen && !subprotocolsIn(offered).some((each) => each === chosen)
    ? new Failure('connect', 'MALFORMED', 'the server chose a subprotocol that was not offered')
    : null;
