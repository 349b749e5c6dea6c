core_headers += files(
  'mediator-behavior.h',
  'mediator-call.h',
  'mediator-callback.h',
  'mediator-handler.h',
)

core_sources += files(
  'mediator-behavior.c',
  'mediator-call-answer.c',
  'mediator-call-collect.c',
  'mediator-call-next.c',
  'mediator-call-parent.c',
  'mediator-call-reuse.c',
  'mediator-call-step.c',
  'mediator-call.c',
  'mediator-callback.c',
  'mediator-frame-work.c',
  'mediator-handler.c',
  'mediator-invocation.c',
  'mediator-not-started.c',
  'mediator-route-run.c',
  'mediator-route-seal.c',
  'mediator-run-list.c',
)
