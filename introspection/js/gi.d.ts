// SPDX-License-Identifier: LGPL-2.1-or-later

// The type checker sees the module's own types; whatever comes from a typelib is `any`.
declare module 'gi://*';
