// SPDX-License-Identifier: LGPL-2.1-or-later

// The type checker sees the module's own types; whatever comes from a typelib is `any`.
declare module 'gi://*';
declare module 'gi';
declare module 'system';

// Of GJS's globals, those that the module uses.
declare function setTimeout(func: () => void, delayMs: number): unknown;
declare function clearTimeout(timer: unknown): void;
declare function log(message: string): void;
declare function logError(error: unknown, message?: string): void;
declare class TextDecoder {
    decode(bytes: Uint8Array): string;
}
declare class TextEncoder {
    encode(text: string): Uint8Array;
}
