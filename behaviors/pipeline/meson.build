behaviors_headers += files(
  'mediator-decider.h',
  'mediator-failure.h',
  'mediator-partition.h',
  'mediator-pipeline.h',
  'mediator-predicate.h',
  'mediator-rejection.h',
  'mediator-resilient.h',
  'mediator-setting.h',
  'mediator-store.h',
  'mediator-strategy.h',
)

behaviors_enum_headers += files(
  'mediator-partition.h',
  'mediator-rejection.h',
)

behaviors_sources += files(
  'mediator-budget.c',
  'mediator-decider.c',
  'mediator-event-queue.c',
  'mediator-failure.c',
  'mediator-partitions.c',
  'mediator-pipeline-execute.c',
  'mediator-pipeline.c',
  'mediator-predicate.c',
  'mediator-rejection.c',
  'mediator-repeat.c',
  'mediator-resilient.c',
  'mediator-retry-after.c',
  'mediator-setting.c',
  'mediator-sharded-counter.c',
  'mediator-store-request.c',
  'mediator-store.c',
  'mediator-strategy.c',
)
