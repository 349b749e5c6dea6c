// SPDX-License-Identifier: LGPL-2.1-or-later

// Tells from a stack trace which step waits for the running function.

import Gio from 'gi://Gio';

const TRAIL_PREFIX = 'mediatorStep';
const TRAIL_FRAME = new RegExp(`^(?:.*\\*)?(${TRAIL_PREFIX}\\d+)@`);

// What stands before a call that is waited for. A minifier's `return a(), b` never begins a line.
const BEFORE_AWAITED_CALL = /(\bawait |^\s*return |=> ?)[\w$.#?]*(\[\w+\])?$/;

let lastTrail = 0;

/** What a step leaves in stack traces, and how many of its promises have yet to settle. */
export class Trail {
    /** That of the function which calls the step. */
    name = `${TRAIL_PREFIX}${++lastTrail}`;

    pending = 0;
}

/**
 * A stack trace shows who made a call, but not whether they wait for it. Only their script does.
 *
 * @param {string} frame a line of a stack trace
 * @returns {boolean} whether its call is awaited or returned; false if it has no file, as for eval()
 */
function awaitsItsCall(frame) {
    const [, address, line, column] = /@((?:file:|resource:|\/).*):(\d+):(\d+)$/.exec(frame) ?? [];

    try {
        const script = new TextDecoder().decode(Gio.File.new_for_commandline_arg(address).load_contents(null)[1]);

        return BEFORE_AWAITED_CALL.test(script.split('\n')[Number(line) - 1].slice(0, Number(column) - 1));
    } catch {
        return false;
    }
}

/**
 * After an `await`, the stack trace still has the frames that began the async function, and so the
 * name of the trail. That of a callback, such as one for `then()`, has nothing beneath the callback.
 *
 * @param {Error} probe made in the function in question
 * @returns {string | undefined} the name of the trail of the step that waits for that function, if that is certain
 */
export function findWaitingTrail(probe) {
    const frames = (probe.stack ?? '').split('\n');
    const depth = frames.findIndex(frame => TRAIL_FRAME.test(frame));

    return depth > 0 && frames.slice(1, depth).every(awaitsItsCall) ? TRAIL_FRAME.exec(frames[depth])?.[1] : undefined;
}
