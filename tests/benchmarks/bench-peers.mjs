// SPDX-License-Identifier: LGPL-2.1-or-later

// npm's resilience libraries, on Node, under the loads of bench.js. Neither has notifications or streams.

import * as cockatiel from 'cockatiel';
import Opossum from 'opossum';

import {LARGE, Outage, SMALL, echoes, measure, rejects} from './measure.js';

const {signal} = new AbortController();

function makeBreaker() {
    return cockatiel.circuitBreaker(cockatiel.handleType(Outage),
        {halfOpenAfter: 30000, breaker: new cockatiel.ConsecutiveBreaker(5)});
}

function underCockatiel(handler, breaker = makeBreaker()) {
    const full = cockatiel.wrap(
        cockatiel.bulkhead(100),
        cockatiel.timeout(10000, cockatiel.TimeoutStrategy.Aggressive),
        // Its maxAttempts leaves out the first.
        cockatiel.retry(cockatiel.handleType(Outage), {maxAttempts: 2}),
        breaker,
        cockatiel.timeout(1000, cockatiel.TimeoutStrategy.Aggressive));

    return request => full.execute(context => handler(request, context), signal);
}

// A breaker with a timeout and a limit is all that it has.
function underOpossum(handler, {open = false} = {}) {
    const breaker = new Opossum(handler, {timeout: 1000, capacity: 100, errorFilter: () => true, resetTimeout: 600000});

    if (open)
        breaker.open();

    return request => breaker.fire(request);
}

const echo = async request => await request;

function failTwice(request, {attempt}) {
    if (attempt < 2)
        throw new Outage('down');

    return request;
}

function failsForGood() {
    throw new TypeError('not worth repeating');
}

const isolated = makeBreaker();

isolated.isolate();

const workloads = {
    'cockatiel-full': echoes(underCockatiel(echo), 7),
    'cockatiel-fails': rejects(underCockatiel(failsForGood), error => error instanceof TypeError),
    'cockatiel-rejected': rejects(underCockatiel(echo, isolated), error => error.isIsolatedCircuitError),
    'opossum-breaker': echoes(underOpossum(echo), 7),
    'opossum-fails': rejects(underOpossum(failsForGood), error => error instanceof TypeError),
    'opossum-rejected': rejects(underOpossum(echo, {open: true}), error => error.code === 'EOPENBREAKER'),
};

for (const [size, payload] of Object.entries({small: SMALL, large: LARGE})) {
    workloads[`cockatiel-full-${size}`] = echoes(underCockatiel(echo), payload);
    workloads[`cockatiel-fail-twice-${size}`] = echoes(underCockatiel(failTwice), payload);
    workloads[`opossum-breaker-${size}`] = echoes(underOpossum(echo), payload);
}

// Processor time, so that a timer which a peer waits for between attempts is not held against it.
function nanoseconds() {
    const {user, system} = process.cpuUsage();

    return 1000 * (user + system);
}

console.log(await measure(workloads, {calls: 500, nanoseconds}));
