examples = [
  'async.c',
  'attempts.c',
  'breaker.c',
  'hooks.c',
  'limits.c',
  'main-loop.c',
  'notifications.c',
  'partitions.c',
  'quickstart.c',
  'requests.c',
  'sharing.c',
  'strategy.c',
  'streams.c',
  'telemetry.c',
  'testing.c',
]

foreach source : examples
  test(
    fs.stem(source),
    executable(fs.stem(source), source, dependencies: behaviors_dep),
    env: test_env,
    suite: 'examples',
  )
endforeach
