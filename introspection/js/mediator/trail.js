// SPDX-License-Identifier: LGPL-2.1-or-later

// Tells from a stack trace which steps the running code belongs to.

import Gio from 'gi://Gio';

const TRAIL_PREFIX = 'mediatorStep';

// A step that has none of these before a callback does not wait for it, as with a plain timeout.
const PROMISE_CALLBACK = /\.(then|catch|finally)\(|new Promise\(/;

let lastTrail = 0;

/** What a step leaves in stack traces, and how many of its promises have yet to settle. */
export class Trail {
    /** That of the function which calls the step. */
    name = `${TRAIL_PREFIX}${++lastTrail}`;

    pending = 0;

    /** @param {unknown} [step] */
    constructor(step) {
        this.source = typeof step === 'function' ? Function.prototype.toString.call(step) : null;
    }
}

/**
 * @param {string} address of a script, as a stack trace has it
 * @returns {string} its text, or '' if it has no file, as for eval()
 */
function readScript(address) {
    try {
        return new TextDecoder().decode(Gio.File.new_for_commandline_arg(address).load_contents(null)[1]);
    } catch {
        return '';
    }
}

/**
 * @param {string} stack
 * @returns {{text: string, offset: number}[]} the script of each frame, and its place in that
 */
function locateFrames(stack) {
    return [...stack.matchAll(/@((?:file:|resource:|\/).*):(\d+):(\d+)$/gm)].map(([, address, line, column]) => {
        const text = readScript(address);

        return {text, offset: text.split('\n', Number(line) - 1).join('\n').length + Number(column)};
    });
}

/**
 * After an `await`, the stack trace still has the frames that began the async function, and so the
 * name of the trail. That of a callback, such as one for `then()`, has nothing beneath the callback,
 * which then belongs to the step that it is written in.
 *
 * @param {Trail[]} trails
 * @returns {Trail[]} those that the caller runs within
 */
export function findCallingTrails(trails) {
    const stack = new Error().stack ?? '';

    if (trails.length === 0 || stack.includes(TRAIL_PREFIX))
        return trails.filter(({name}) => stack.includes(`${name}@`));

    const frames = locateFrames(stack);

    return trails.filter(({source}) => source !== null && frames.some(({text, offset}) => {
        const start = text.lastIndexOf(source, offset);

        return start >= 0 && offset < start + source.length && PROMISE_CALLBACK.test(text.slice(start, offset));
    }));
}
