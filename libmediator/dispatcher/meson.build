core_headers += files(
  'mediator-behavior-type.h',
  'mediator-dispatcher.h',
  'mediator-group.h',
  'mediator-hooks.h',
  'mediator-nested.h',
  'mediator-plugin.h',
)

core_enum_headers += files(
  'mediator-dispatcher.h',
  'mediator-group.h',
  'mediator-hooks.h',
)

glob_index_sources = files('mediator-glob-index.c')

core_sources += glob_index_sources + files(
  'mediator-behavior-type.c',
  'mediator-dispatcher-check.c',
  'mediator-dispatcher-close.c',
  'mediator-dispatcher-compose.c',
  'mediator-dispatcher-describe.c',
  'mediator-dispatcher-registry.c',
  'mediator-dispatcher-send.c',
  'mediator-dispatcher-text.c',
  'mediator-dispatcher.c',
  'mediator-fanout.c',
  'mediator-group.c',
  'mediator-hooks.c',
  'mediator-nested.c',
  'mediator-plan-build.c',
  'mediator-plan.c',
  'mediator-plugin.c',
  'mediator-route-table.c',
)
