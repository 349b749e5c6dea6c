// SPDX-License-Identifier: LGPL-2.1-or-later

// The type checker sees the module's own types; whatever comes from a typelib is `any`.
declare module 'gi://*';

// Of GJS's globals, those that the module uses.
declare class TextDecoder {
    decode(bytes: Uint8Array): string;
}
declare class TextEncoder {
    encode(text: string): Uint8Array;
}
