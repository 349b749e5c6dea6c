// SPDX-License-Identifier: LGPL-2.1-or-later

// libmediator for GJS. The dispatcher and the strategies are in C; this module lets functions,
// promises, generators and exceptions take part in them.

import Native from 'gi://Mediator?version=1.0';

import {Glue, hearEnd} from './mediator/bridge.js';
import {Cache} from './mediator/cache.js';
import {Call} from './mediator/call.js';
import {DBusClient, toDBusError} from './mediator/dbus.js';
import {Dispatcher} from './mediator/dispatcher.js';
import {Aggregate, BadSetting, Invalid, Refused, Rejected} from './mediator/errors.js';
import {httpClient} from './mediator/http.js';
import {Pipeline, Resilient, resilient, standard} from './mediator/pipeline.js';
import {predicate, strategyClass} from './mediator/settings.js';
import {Stream} from './mediator/stream.js';
import {hearSpan, listen} from './mediator/telemetry.js';
import {validation} from './mediator/validation.js';
import {copyStandIn, identifyStandIn} from './mediator/values.js';

const strategies = Object.fromEntries([
    'Breaker', 'Bulkhead', 'Chaos', 'Coalesce', 'Fallback', 'Hedge', 'Latest', 'Logging', 'Online', 'RateLimit',
    'Retry', 'Telemetry', 'Timeout',
].map(name => [name, strategyClass(Native[name])]));

// Whatever needs no translation, such as ManualClock and the enums, comes from the typelib.
const Mediator = Object.freeze({
    __proto__: Native,
    ...strategies,
    Aggregate,
    BadSetting,
    Cache,
    Call,
    DBusClient,
    Dispatcher,
    Invalid,
    Pipeline,
    Refused,
    Rejected,
    Resilient,
    Stream,
    httpClient,
    listen,
    predicate,
    resilient,
    standard,
    strategyClass,
    toDBusError,
    validation,
});

// The native half has one state, so every copy of this module in a process gives the first one.
if (Glue.module === undefined) {
    Glue.init(hearEnd, identifyStandIn, copyStandIn, hearSpan);
    Glue.module = Mediator;
}

export default /** @type {typeof Mediator} */ (Glue.module);
