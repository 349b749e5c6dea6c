core_headers += files('mediator-stream.h')

core_sources += files(
  'mediator-stream-close-async.c',
  'mediator-stream-closer.c',
  'mediator-stream-read.c',
  'mediator-stream-send.c',
  'mediator-stream-source.c',
  'mediator-stream-stages.c',
  'mediator-stream.c',
)
