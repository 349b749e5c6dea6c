/* SPDX-License-Identifier: LGPL-2.1-or-later */

#pragma once

#include <mediator.h>

#include "mediator-behaviors-enum-types.h"
#include "mediator-decider.h"
#include "mediator-pipeline.h"
#include "mediator-predicate.h"
#include "mediator-preset.h"
#include "mediator-rejection.h"
#include "mediator-resilient.h"
#include "mediator-setting.h"
#include "mediator-strategy.h"
#include "mediator-timeout.h"
#if __has_include("mediator-breaker.h")
#include "mediator-breaker.h"
#endif
#if __has_include("mediator-breaker-store.h")
#include "mediator-breaker-store.h"
#endif
#if __has_include("mediator-bulkhead.h")
#include "mediator-bulkhead.h"
#endif
#if __has_include("mediator-chaos.h")
#include "mediator-chaos.h"
#endif
#if __has_include("mediator-fallback.h")
#include "mediator-fallback.h"
#endif
#if __has_include("mediator-hedge.h")
#include "mediator-hedge.h"
#endif
#if __has_include("mediator-logging.h")
#include "mediator-logging.h"
#endif
#if __has_include("mediator-partition.h")
#include "mediator-partition.h"
#endif
#if __has_include("mediator-rate-limit.h")
#include "mediator-rate-limit.h"
#endif
#if __has_include("mediator-rate-store.h")
#include "mediator-rate-store.h"
#endif
#if __has_include("mediator-retry.h")
#include "mediator-retry.h"
#endif
#if __has_include("mediator-standard.h")
#include "mediator-standard.h"
#endif
#if __has_include("mediator-store.h")
#include "mediator-store.h"
#endif
#if __has_include("mediator-telemetry.h")
#include "mediator-telemetry.h"
#endif
#if __has_include("mediator-recorder.h")
#include "mediator-recorder.h"
#endif
#if __has_include("mediator-validation.h")
#include "mediator-validation.h"
#endif
