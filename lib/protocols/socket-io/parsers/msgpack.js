export { Decoder, Encoder } from 'socket.io-msgpack-parser';
// For Socket.IO 2 the parser sends its handshake as JSON, which the later one cannot read.
// @ts-expect-error the package has no types
export { default as forSocketIo2 } from 'socket.io-msgpack-parser-v2';
